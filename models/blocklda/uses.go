package blocklda

import (
	"context"

	"github.com/kgdb/kgdb/models"
)

// use counts a node's tokens in each role, and its link ends.
type use struct {
	tokens [2]int
	ends   int
}

func (c *corpus) countUses(ctx context.Context) ([]use, error) {
	uses := make([]use, c.graph.Nodes)
	err := c.scan(ctx, c.task.From, func(e models.Edge) {
		count := tokenCount(e.Weight)
		uses[e.Source].tokens[asDocument] += count
		uses[e.Target].tokens[asTerm] += count
	})
	if err != nil {
		return nil, err
	}
	for i := 0; i < len(c.allLinks) && !stopped(ctx, i); i++ {
		uses[c.allLinks[i].Source].ends++
		uses[c.allLinks[i].Target].ends++
	}
	return uses, ctx.Err()
}

func (c *corpus) isWord(n int) bool {
	return c.task.Words != models.Untyped && c.graph.Type(models.Node(n)) == c.task.Words
}

func (c *corpus) dropRareWords(uses []use) {
	c.minCount = c.task.Settings.Int(minCountOption)
	for !c.task.Settings.Has(minCountOption) && c.dropsTooMuch(uses) {
		c.minCount--
	}
	for n := range uses {
		if count := &uses[n].tokens[asTerm]; *count < c.minCount && c.isWord(n) {
			*count = 0
		}
	}
}

// dropsTooMuch reports whether over a third of the text is in rare words, as it is in a small corpus.
func (c *corpus) dropsTooMuch(uses []use) bool {
	all, rare := 0, 0
	for n, u := range uses {
		if c.isWord(n) {
			all += u.tokens[asTerm]
			if u.tokens[asTerm] < c.minCount {
				rare += u.tokens[asTerm]
			}
		}
	}
	return 3*rare > all
}

// chooseLinkRoles gives each type the role in which its linked nodes have more tokens.
func (c *corpus) chooseLinkRoles(uses []use) {
	lead := make([]int, c.graph.Types)
	for n, u := range uses {
		if u.ends > 0 {
			lead[c.graph.Type(models.Node(n))] += u.tokens[asDocument] - u.tokens[asTerm]
		}
	}
	c.linkRole = make([]role, c.graph.Types)
	for t := range lead {
		if lead[t] <= 0 {
			c.linkRole[t] = asTerm
		}
	}
}
