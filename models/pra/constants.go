package pra

import (
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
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
	// floor is the confidence that a rule must pass to be kept.
	floor float32
	// The counted sources are polled for the biases too, or not. index sorts them.
	polled, unpolled []models.Node
}

type anchorRules struct {
	anchor
	sources int // that have the anchor
	answers []answerCount
}

type answerCount struct {
	node  models.Node
	count int32
}

const (
	// minCount is how many other sources must agree on a rule.
	minCount = 2
	// doubt is added to the number of sources, so that rare anchors are trusted less.
	doubt = 3
	// maxAnchors is the degree of a hub, which has too many neighbours and
	// answers to say much about any pair of them.
	maxAnchors = 1000
)

func confidence(count int32, sources int) float32 {
	return float32(count) / float32(sources+doubt)
}

func (c *constants) keeps(count int32, sources int) bool {
	return count >= minCount && confidence(count, sources) > c.floor
}

func (c *constants) index() {
	slices.Sort(c.unpolled)
	slices.Sort(c.polled)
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
// counted without the asker.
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
		if who.counted && models.Among(who.hidden, answer.node) {
			if answer.count--; !c.keeps(answer.count, rules.sources) {
				continue
			}
		}
		visit(answer.node, confidence(answer.count, others))
	}
}

// suggestions is the scratch space in which rules become signals.
type suggestions struct {
	asker       asker
	best        []float32 // by candidate; all zero between signals
	raised      []int32
	suggested   []models.Node
	confidences []float32
}

// addConstants gives each candidate its bias, and the confidence of its best
// rule for each step that leaves the source and over all of them.
func (e *evidence) addConstants(q models.Question) {
	polled := models.Among(e.counts.polled, q.Source)
	e.asker = asker{polled || models.Among(e.counts.unpolled, q.Source), q.Hidden}
	e.suggested, e.confidences = e.suggested[:0], e.confidences[:0]
	if e.bias != absent {
		e.counts.apply(everyone, asker{polled, q.Hidden}, e.suggest)
		e.addBest(e.bias)
	}
	first := len(e.suggested)
	for _, fan := range e.view.Start {
		if at := e.anchorSlot(fan); at != absent {
			for n := range fan.Edges() {
				e.counts.apply(anchor{fan.Step, n}, e.asker, e.suggest)
			}
			e.addBest(at)
		}
	}
	for i, n := range e.suggested[first:] {
		e.suggest(n, e.confidences[first+i])
	}
	e.addBest(e.anyAnchor)
}

func (e *evidence) anchorSlot(fan walk.Fan) slot {
	if fan.Len() > maxAnchors {
		return absent
	}
	return slotOf(e.byAnchor, fan.Step)
}

// suggest raises n's best confidence.
func (e *evidence) suggest(n models.Node, confidence float32) {
	if !e.view.Exists(n) {
		return
	}
	at := e.place(n)
	for int(at) >= len(e.best) {
		e.best = append(e.best, 0)
	}
	if e.best[at] == 0 {
		e.raised = append(e.raised, at)
	}
	e.best[at] = max(e.best[at], confidence)
}

// addBest turns the suggestions so far into a signal.
func (e *evidence) addBest(at slot) {
	from := len(e.suggested)
	for _, i := range e.raised {
		e.suggested, e.confidences = append(e.suggested, e.nodes[i]), append(e.confidences, e.best[i])
		e.best[i] = 0
	}
	e.raised = e.raised[:0]
	e.add(signal{slot: at, nodes: e.suggested[from:], values: e.confidences[from:]})
}
