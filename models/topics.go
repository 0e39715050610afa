package models

import "context"

// TopicModel is a model that describes nodes as mixtures of topics. A topic
// has, for each node type, a distribution over the nodes of that type: its
// terms. Topics are indexed from 0 in descending order of share; users see
// them numbered from 1.
//
// The nodes that it lists may have been deleted since training.
type TopicModel interface {
	Model
	// Parts returns the relations that were modelled as links and as bags.
	Parts() (links, bags []Relation)
	// Shares returns each topic's share of all tokens and link ends. Its
	// length is the number of topics.
	Shares() []float64
	// TermTypes lists the types that have terms: words first, then the linked
	// types, then the rest.
	TermTypes() []Type
	// Terms returns some of a topic's terms of type t, most probable
	// first. Terms that the topic never produced are left out.
	Terms(topic int, t Type, wanted Selection) []Term
	// Blocks returns the probability that a link leads from one topic to
	// another, indexed [from][to], or nil for a model without links.
	Blocks() [][]float64
	// Linked lists the nodes that had links, each with its main topic.
	Linked() []Member
	// Likelihoods traces the log-likelihood per token through training.
	Likelihoods() []Likelihood
	// Mixture returns the probability of each topic for n. A node that
	// training did not see is folded in from its edges in the live graph g.
	// The result is nil if the model covers neither n nor a neighbour of it.
	Mixture(g *Graph, n Node) []float64
	// Infer returns the mixture of a document that is not stored, given its
	// terms with their counts, or nil if the model knows none of them.
	Infer(g *Graph, counts []Term) []float64
	// Similar returns some nodes of type t that training saw, each with the
	// similarity of its mixture to the given one, from 0 to 1, most similar first.
	Similar(ctx context.Context, mixture []float64, t Type, wanted Selection) ([]Term, error)
}

// Term is a node with a probability, a count or a similarity.
type Term struct {
	Node  Node
	Value float64
}

// Selection asks for the first Limit nodes of a list that Accept lets pass.
// Nodes that tie are in order of name.
type Selection struct {
	Limit  int
	Accept func(Node) bool
}

// Member is a node with its most probable topic.
type Member struct {
	Node        Node
	Topic       int
	Probability float64
}

// Likelihood is the log-likelihood per token after a sweep.
type Likelihood struct {
	Sweep    int
	PerToken float64
}
