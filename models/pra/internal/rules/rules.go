// Package rules holds PRA's rules with constants, for one target relation r:
//
//	step(X, a) ⇒ r(X, b)   a source with an edge to a has the answer b
//	           ⇒ r(X, b)   any source has the answer b
//
// They play the part of the popular entity biases θ_ab and θ_b of Lao and Cohen
// (ECML 2010). The paper fits a weight for each. Here a rule has a smoothed
// confidence instead, which becomes the value of a feature:
//
//	confidence = sources with the body and the answer / (sources with the body + 3)
//
// Because rules are counts, a source can be taken out of them exactly. That is
// how a stored edge is scored leave-one-out, and never vouches for itself.
//
// A [Table] is an inverted index from a rule's body to its answers, and a
// [Counter] builds one.
package rules

import (
	"iter"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// These give stored counts their meaning, so they are part of the file format.
const (
	// minSupport is the fewest sources that a rule may rest on.
	minSupport = 2
	// smoothing makes a rare body less confident.
	smoothing = 3
	// MaxDegree is the degree above which a source has too many neighbours and
	// answers to say much about any pair of them.
	MaxDegree = 1000
)

// Body is the condition of a rule: the source has an edge by Step to Node.
type Body struct {
	Step models.Step
	Node models.Node
}

// Always is the empty body. Its rules are the biases.
var Always = Body{0, models.NoNode}

// Rule says that sources with the body have the answer.
type Rule struct {
	Body   Body
	Answer models.Node
	// Sources counts the sources with the body, and Support those with the answer too.
	Sources, Support int
}

// Confidence is the rule's smoothed precision.
func (r Rule) Confidence() float32 { return confidence(int32(r.Support), r.Sources) }

func confidence(support int32, sources int) float32 {
	return float32(support) / float32(sources+smoothing)
}

// Table holds the rules of one target relation. The zero value has none.
type Table struct {
	groups []group
	byBody map[Body]int32
	// threshold is the confidence that a rule had to exceed to be kept.
	threshold float32
	// The sources that were counted for all rules, and those that were counted
	// for all but the biases. Both are in ascending order.
	biasSources, otherSources []models.Node
}

// group holds the rules that share a body.
type group struct {
	body    Body
	sources int
	heads   []head
}

type head struct {
	answer  models.Node
	support int32
}

func (t *Table) qualifies(support int32, sources int) bool {
	return support >= minSupport && confidence(support, sources) > t.threshold
}

func (t *Table) index() {
	slices.Sort(t.biasSources)
	slices.Sort(t.otherSources)
	t.byBody = make(map[Body]int32, len(t.groups))
	for i, g := range t.groups {
		t.byBody[g.body] = int32(i)
	}
}

// All yields every rule.
func (t *Table) All() iter.Seq[Rule] {
	return func(yield func(Rule) bool) {
		for _, g := range t.groups {
			for _, h := range g.heads {
				if !yield(Rule{g.body, h.answer, g.sources, int(h.support)}) {
					return
				}
			}
		}
	}
}

// Retain drops the rules whose bodies keep refuses.
func (t *Table) Retain(keep func(Body) bool) {
	t.groups = slices.DeleteFunc(t.groups, func(g group) bool { return !keep(g.body) })
	t.index()
}

// LeaveOneOut is a table as if a query's hidden answers had not been counted.
type LeaveOneOut struct {
	table  *Table
	hidden []models.Node
	// These say whether the query's source was counted.
	inBiases, inOthers bool
}

// Without returns the rules that q may use.
func (t *Table) Without(q models.Question) LeaveOneOut {
	inBiases := models.Among(t.biasSources, q.Source)
	return LeaveOneOut{t, q.Hidden, inBiases, inBiases || models.Among(t.otherSources, q.Source)}
}

// Apply calls visit with the answer and the confidence of each rule with a body
// that the query's source satisfies.
func (l *LeaveOneOut) Apply(body Body, visit func(answer models.Node, confidence float32)) {
	at, ok := l.table.byBody[body]
	if !ok {
		return
	}
	counted := l.inOthers
	if body == Always {
		counted = l.inBiases
	}
	g := &l.table.groups[at]
	others := g.sources
	if counted {
		others--
	}
	for _, h := range g.heads {
		if counted && models.Among(l.hidden, h.answer) {
			h.support--
			if !l.table.qualifies(h.support, g.sources) {
				continue
			}
		}
		visit(h.answer, confidence(h.support, others))
	}
}

// Encode writes the table.
func (t *Table) Encode(e *models.Encoder) {
	e.Float32(t.threshold)
	models.EncodeList(e, t.biasSources, e.Node)
	models.EncodeList(e, t.otherSources, e.Node)
	models.EncodeList(e, t.groups, func(g group) {
		e.Bool(g.body != Always)
		if g.body != Always {
			e.Step(g.body.Step)
			e.Node(g.body.Node)
		}
		e.Int(g.sources)
		models.EncodeList(e, g.heads, func(h head) {
			e.Node(h.answer)
			e.Int(int(h.support))
		})
	})
}

// Decode reads what Encode wrote. The caller checks d.Err.
func Decode(d *models.Decoder) *Table {
	t := &Table{
		threshold:    d.Float32(),
		biasSources:  models.DecodeList(d, d.Node),
		otherSources: models.DecodeList(d, d.Node),
		groups:       models.DecodeList(d, func() group { return decodeGroup(d) }),
	}
	t.index()
	return t
}

func decodeGroup(d *models.Decoder) group {
	g := group{body: Always}
	if d.Bool() {
		g.body = Body{d.Step(), d.Node()}
	}
	g.sources = d.Int()
	d.Require(g.sources <= math.MaxInt32)
	g.heads = models.DecodeList(d, func() head {
		answer := d.Node()
		support := d.Int()
		d.Require(support >= minSupport && support <= g.sources)
		return head{answer, int32(support)}
	})
	return g
}
