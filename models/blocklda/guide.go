package blocklda

import (
	"context"

	"github.com/kgdb/kgdb/models"
)

// mentionShare is the weight of a document's linked terms, against that of its
// words, while the chain cools.
const mentionShare = 0.6

// eachGuide calls visit with extra tokens of the linked terms that texts mention.
//
// One mention among many words barely ties the two together: the texts would
// group by their words, the linked nodes by their links, and a topic's words
// need not be about its nodes. So mentions are repeated while the topics form.
// The repeats are dropped before any sample is taken.
func (c *corpus) eachGuide(ctx context.Context, visit func(doc, term int32, count int)) error {
	words, mentions := make([]int32, c.rows()), make([]int32, c.rows())
	err := c.eachToken(ctx, func(doc, term int32, count int) {
		if g := c.groups[c.groupOf[term]]; g.linked {
			mentions[doc] += int32(count)
		} else if g.typ == c.task.Words {
			words[doc] += int32(count)
		}
	})
	if err != nil {
		return err
	}
	return c.eachToken(ctx, func(doc, term int32, count int) {
		if c.groups[c.groupOf[term]].linked {
			if repeats := int(mentionShare*float64(words[doc])/float64(mentions[doc])) - 1; repeats > 0 {
				visit(doc, term, repeats*count)
			}
		}
	})
}

// addGuide gives the sampler its guide tokens, if it has both words and links,
// and no row can then count too many.
func (s *sampler) addGuide(ctx context.Context) (err error) {
	if s.links > 0 && s.tokens > 0 && s.task.Words != models.Untyped && 2*s.size() <= maxRowTokens {
		s.guide, err = newGrid(ctx, s.corpus, s.stride, s.eachGuide)
	}
	return err
}

func (s *sampler) dropGuide(ctx context.Context) {
	if len(s.guide.topics) > 0 {
		s.guide = grid{}
		s.recount(ctx)
	}
}
