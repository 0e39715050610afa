package models

import (
	"context"
	"math"
)

// TopicMethod is a Method whose models are TopicModels.
type TopicMethod interface {
	Method
	// Evaluate trains task's model on part of g and scores the rest: the links
	// first, if it has any, and then each bag. The split depends on the seed alone,
	// so the figures of different models and shares can be compared.
	Evaluate(ctx context.Context, g *Graph, task Task, split TopicSplit) ([]TopicScore, error)
}

// TopicSplit says how to divide the data for an evaluation of topics.
type TopicSplit struct {
	// Holdout is the share of the links, and of the documents, that is scored.
	Holdout float64
	// Links and Documents are the shares of the rest that are trained on.
	Links, Documents float64
}

// TopicScore says how well a topic model describes the links or one bag.
type TopicScore struct {
	// Bag is NoRelation for the links.
	Bag Relation
	// Scored counts the held-out links or tokens. Perplexity is 0 if there are none.
	Scored     int
	Perplexity float64
	// Coherence is the mean over the topics of what TopicModel.Coherences gives, for
	// a bag's terms. Diversity is what that function gives.
	// Each is NaN where it has no meaning.
	Coherence, Diversity float64
}

// TopicModel is a model that describes nodes as mixtures of topics. A topic
// has, for each node type, a distribution over the nodes of that type: its
// terms. Topics are indexed from 0, at first in descending order of share. A
// model that was trained with a Previous one keeps its indexes. Users see them numbered from 1.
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
	// Terms returns some terms of type t for each of the topics from first to before
	// end, in descending order of their Relevance at lambda. Terms that a topic never
	// produced are left out. Short lists ByProbability and ByRelevance are quick.
	Terms(first, end int, t Type, lambda float64, wanted Selection) [][]TopicTerm
	// Coherences returns, for each topic, the mean normalized pointwise mutual
	// information of its ten likeliest words, or other terms, in the documents that it
	// was trained on. It is nil if that is not known.
	Coherences() []float64
	// Documents returns, for each topic, some documents that it explains much of, with its probability in each.
	Documents(wanted Selection) [][]Term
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
	// Memberships says how strongly n belongs to each topic, on a scale that all
	// nodes of its type share. It is nil for a node that training did not see.
	Memberships(g *Graph, n Node) []float64
	// Infer returns the mixture of a document that is not stored, given its
	// terms with their counts, or nil if the model knows none of them.
	Infer(g *Graph, counts []Term) []float64
	// Similar returns some nodes of type t that training saw, each with the
	// similarity of its mixture to the given one, from 0 to 1, most similar first.
	Similar(ctx context.Context, mixture []float64, t Type, wanted Selection) ([]Term, error)
}

// Diversity is the share of distinct terms among the 25 likeliest of one type in
// each of a model's topics (Dieng, Ruiz and Blei 2020).
func Diversity(m TopicModel, t Type) float64 {
	distinct := map[Node]bool{}
	listed := 0
	for _, terms := range m.Terms(0, len(m.Shares()), t, ByProbability, Selection{Limit: 25, Accept: func(Node) bool { return true }}) {
		for _, term := range terms {
			distinct[term.Node] = true
			listed++
		}
	}
	return float64(len(distinct)) / float64(listed)
}

// TopicTerm is a term of a topic.
type TopicTerm struct {
	Node Node
	// Probability is that in the topic, and Marginal that in all topics together.
	Probability, Marginal float64
}

// The usual values of λ in Relevance. Sievert and Shirley found 0.6 best for telling what a topic is about.
const (
	ByProbability = 1.0
	ByRelevance   = 0.6
)

// Relevance is λ log p(w|z) + (1 − λ) log(p(w|z) / p(w)), from Sievert and Shirley,
// "LDAvis" (2014). The smaller λ is, the further terms that all topics share sink.
func (t TopicTerm) Relevance(lambda float64) float64 {
	return math.Log(t.Probability) - (1-lambda)*math.Log(t.Marginal)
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
