package names

import (
	"strconv"
	"strings"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
)

// clause words a Horn clause as "HasFather(?x, ?a), IsA(?a, ?y) => IsA(?x, ?y)". Its
// body can be pasted after WHERE. ?x is the node that a question asks about.
func (l Labels) clause(c *models.Clause) string {
	const source = "?x"
	answer := "?y"
	if c.Target != models.NoNode {
		answer = l.constant(c.Target)
	}
	var body []string
	variables := 0
	for _, path := range c.Body {
		from := source
		for i, step := range path {
			to := answer
			if i < len(path)-1 {
				to = innerVariable(variables)
				variables++
			}
			body = append(body, l.atom(from, step, to))
			from = to
		}
	}
	if c.Type != models.Untyped {
		body = append(body, answer+" "+typeText(l.tx, c.Type))
	}
	return strings.Join(body, ", ") + " => " + l.atom(source, c.Head, answer)
}

func innerVariable(i int) string {
	const letters = "abcdefghijklmnopqrstuvw"
	if i < len(letters) {
		return "?" + letters[i:i+1]
	}
	return "?v" + strconv.Itoa(i)
}

func (l Labels) atom(from string, step models.Step, to string) string {
	if step.IsBackward() {
		from, to = to, from
	}
	return query.QuoteName(l.InPlace(RelationName(l.tx, step.Relation()))) + "(" + from + ", " + to + ")"
}
