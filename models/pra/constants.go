package pra

import (
	"cmp"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// anchor is something that a source can have: an edge by step to node.
type anchor struct {
	step models.Step
	node models.Node
}

// everyone is the anchor that all sources have. Its rules are the biases.
var everyone = anchor{0, models.NoNode}

// constants holds the rules "a source with this anchor has that answer". They
// are counts and not fitted weights, so a source can be taken out of them
// exactly, and its stored edges never vouch for themselves.
type constants struct {
	anchors []anchorRules
	byKey   map[anchor]int32
	// floor is the least confidence of a rule that is kept.
	floor float32
}

type anchorRules struct {
	anchor
	sources int // that have the anchor and any answer
	answers []answerCount
}

type answerCount struct {
	node  models.Node
	count int32
}

const (
	// minCount is how many other sources must agree on a rule.
	minCount = 2
	// maxCounted is the largest degree of a source that is counted. A hub has
	// too many anchors and answers to say much about any pair of them.
	maxCounted = 1000
	// doubt is added to the number of sources, so that rare anchors are trusted less.
	doubt = 3
)

func confidence(count int32, sources int) float32 {
	return float32(count) / float32(sources+doubt)
}

func (c *constants) index() {
	c.byKey = make(map[anchor]int32, len(c.anchors))
	for i, a := range c.anchors {
		c.byKey[a.anchor] = int32(i)
	}
}

// asker is what a question's source has added to the counts.
type asker struct {
	counted bool
	hidden  []models.Node
}

// apply calls visit with each answer that a suggests and its confidence, as
// counted over the sources other than the asker.
func (c *constants) apply(a anchor, who asker, visit func(models.Node, float32)) {
	at, ok := c.byKey[a]
	if !ok {
		return
	}
	rules := &c.anchors[at]
	others := rules.sources
	if who.counted {
		others--
	}
	for _, answer := range rules.answers {
		if who.counted && isAmong(answer.node, who.hidden) {
			if answer.count--; !c.keeps(a, answer.count, rules.sources) {
				continue
			}
		}
		visit(answer.node, confidence(answer.count, others))
	}
}

func (c *constants) keeps(a anchor, count int32, sources int) bool {
	return count >= minCount && confidence(count, sources) > c.floor
}

func isAmong(n models.Node, sorted []models.Node) bool {
	if len(sorted) == 1 {
		return n == sorted[0]
	}
	_, found := slices.BinarySearch(sorted, n)
	return found
}

// counter counts the rules with constants for one step.
type counter struct {
	*constants
	limit   int
	size    int
	counts  []int32 // by node; all zero between anchors
	touched []models.Node
}

// countConstants keeps the most confident rules among the given sources.
func (t *trainer) countConstants(sources []models.Node) *constants {
	c := counter{constants: &constants{floor: float32(knobf("floor", 0.005))}, limit: t.budget.constants, counts: t.counts}
	answers := make([][]models.Node, len(sources))
	for i, source := range sources {
		answers[i] = t.graph.Row(source).Neighbours(t.step)
	}
	holders := t.anchorsOf(sources)
	for len(holders) > 0 && t.ctx.Err() == nil {
		same := 1
		for same < len(holders) && holders[same].anchor == holders[0].anchor {
			same++
		}
		if same >= int(knobf("minsrc", 2)) {
			c.add(holders[:same], answers)
		}
		holders = holders[same:]
	}
	c.trim()
	c.index()
	return c.constants
}

type holder struct {
	anchor
	source int32
}

// anchorsOf lists each source under each of its anchors, in order of anchor.
func (t *trainer) anchorsOf(sources []models.Node) []holder {
	var holders []holder
	for i, source := range sources {
		row := t.graph.Row(source)
		if row.Degree() > maxCounted {
			continue
		}
		if t.biases {
			holders = append(holders, holder{everyone, int32(i)})
		}
		for _, run := range row.Runs {
			if _, used := t.rules.byAnchor[run.Step]; used {
				for _, n := range row.Nodes(run) {
					holders = append(holders, holder{anchor{run.Step, n}, int32(i)})
				}
				if knob("has", 0) == 1 && run.Step != t.step {
					holders = append(holders, holder{anchor{run.Step, models.NoNode - 1}, int32(i)})
				}
			}
		}
		if knob("typeanchor", 0) == 1 && t.graph.Types > 1 {
			holders = append(holders, holder{anchor{1 << 30, models.Node(t.graph.Type(source))}, int32(i)})
		}
	}
	slices.SortFunc(holders, func(a, b holder) int {
		return cmp.Compare(uint64(a.step)<<32|uint64(a.node), uint64(b.step)<<32|uint64(b.node))
	})
	return holders
}

// add counts the answers of one anchor's holders.
func (c *counter) add(holders []holder, answers [][]models.Node) {
	c.touched = c.touched[:0]
	for _, h := range holders {
		for _, n := range answers[h.source] {
			if c.counts[n]++; c.counts[n] == 1 {
				c.touched = append(c.touched, n)
			}
		}
	}
	rules := anchorRules{anchor: holders[0].anchor, sources: len(holders)}
	for _, n := range c.touched {
		// An anchor along the step itself would predict the edge that it is.
		if c.keeps(rules.anchor, c.counts[n], len(holders)) && !(n == rules.node && int(c.counts[n]) == len(holders)) {
			rules.answers = append(rules.answers, answerCount{n, c.counts[n]})
		}
		c.counts[n] = 0
	}
	if len(rules.answers) == 0 {
		return
	}
	slices.SortFunc(rules.answers, func(a, b answerCount) int { return cmp.Compare(a.node, b.node) })
	c.anchors = append(c.anchors, rules)
	if c.size += len(rules.answers); c.size > 4*c.limit {
		c.trim()
	}
}

// trim raises the floor until no more than the limit of rules are left.
func (c *counter) trim() {
	if c.size <= c.limit {
		return
	}
	all := make([]float32, 0, c.size)
	for _, a := range c.anchors {
		for _, answer := range a.answers {
			all = append(all, confidence(answer.count, a.sources))
		}
	}
	slices.Sort(all)
	c.floor, c.size = all[len(all)-c.limit-1], 0
	for i := range c.anchors {
		a := &c.anchors[i]
		a.answers = slices.DeleteFunc(a.answers, func(x answerCount) bool { return !c.keeps(a.anchor, x.count, a.sources) })
		c.size += len(a.answers)
	}
	c.anchors = slices.DeleteFunc(c.anchors, func(a anchorRules) bool { return len(a.answers) == 0 })
}
