package hashsplit

import "github.com/kgdb/kgdb/models"

// TopicSplit divides links and documents for the evaluation of a topic model, alike for every method.
type TopicSplit struct {
	shares            models.TopicSplit
	holdout, training Split
}

// Topics returns the split with these shares.
func Topics(seed uint64, shares models.TopicSplit) TopicSplit {
	return TopicSplit{shares: shares, holdout: Test(seed), training: Test(seed).With(1)}
}

// HoldsOutLink reports whether a link is scored.
func (s TopicSplit) HoldsOutLink(e models.Edge) bool { return s.holdout.Edge(e) < s.shares.Holdout }

// TrainsLink reports whether a link is trained on.
func (s TopicSplit) TrainsLink(e models.Edge) bool {
	return !s.HoldsOutLink(e) && s.training.Edge(e) < s.shares.Links
}

// HoldsOutDocument reports whether a document is scored.
func (s TopicSplit) HoldsOutDocument(n models.Node) bool { return s.holdout.Node(n) < s.shares.Holdout }

// TrainsDocument reports whether a document is trained on.
func (s TopicSplit) TrainsDocument(n models.Node) bool {
	return !s.HoldsOutDocument(n) && s.training.Node(n) < s.shares.Documents
}
