// Package corpus reads a graph as the data of Block-LDA: documents, terms and links.
//
// Some relations are bags. Their sources are documents and their targets terms,
// and an edge gives as many tokens as its weight. Other relations are links. The
// terms of each node type are a vocabulary of their own, as the entity types are
// in Balasubramanyan and Cohen (2010, section 2).
//
// Every document and every term has a row, in which the sampler counts its tokens
// by topic. A node that is both has two. The rows of one type in one role are a
// Group: they are consecutive, and groups of documents come before those of terms.
// Both ends of every link have a row too.
//
// Tokens are not stored: each pass reads them from the graph. Functions that take
// a context halt when it ends, so callers run under halt.Guard.
package corpus

import (
	"context"
	"fmt"
	"slices"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda/internal/tuning"
	"github.com/kgdb/kgdb/models/internal/hashsplit"
)

const (
	// MaxSize bounds the tokens and link ends together, so that totals fit an int32.
	MaxSize = 1 << 30
	// MaxRowSize bounds those of one document or term: a float32 counts no further.
	MaxRowSize = 1 << 24
	// NoRow is the row of a node that has none.
	NoRow = -1
)

// Role is what a node is to the model.
type Role uint8

// The roles.
const (
	Document Role = iota
	Term
)

// The sides of a link, as indexes.
const (
	Source = 0
	Target = 1
)

// Group is the nodes of one type in one role.
type Group struct {
	Type models.Type
	Role Role
	// Nodes have the rows from First on.
	Nodes []models.Node
	First int
	// Linked says that the rows also count the ends of links.
	Linked bool
}

// Config says what to read.
type Config struct {
	// Links and Bags are in ascending order.
	Links, Bags []models.Relation
	// Words is the type of the nodes that are words, or Untyped if none is.
	Words models.Type
	// MinCount drops rarer words. With 0 the corpus chooses it.
	MinCount int
	// LinkWeight is how many times each link counts.
	LinkWeight float64

	Seed   uint64
	Tuning tuning.Parameters
	models.Runtime
}

// Corpus is a graph's documents, terms and links, with their rows. It does not change once it is made.
type Corpus struct {
	Config
	Graph  *models.Graph
	Groups []Group
	// Lengths counts the selected tokens of each row.
	Lengths []int
	// Tokens and LinkCopies count what is selected.
	Tokens, LinkCopies int

	// trainsDocument and trainsLink, if set, select what is trained on.
	trainsDocument func(models.Node) bool
	trainsLink     func(models.Edge) bool

	rowOf   [2][]int32 // by role and node
	groupOf []int32    // by row
	// linkRole says, by type, which rows count the ends of links. The paper's
	// are terms. Where the linked nodes are the documents, that would leave
	// links and text unconnected, so the ends count as tokens of the documents.
	linkRole []Role
	links    []models.Edge // each once, selected or not
	linkRows []Link        // of links, found once since each look-up misses the cache
	// largestRow counts the tokens and link ends of the row that has the most.
	largestRow int
}

// Link is the rows of a link's ends, by side.
type Link [2]int32

// New reads a corpus, or says why nothing can be learned from it.
func New(ctx context.Context, g *models.Graph, config Config) (*Corpus, error) {
	const bytesPerNode = 64
	const bytesPerLink = 24
	links := 0
	for _, r := range config.Links {
		links += g.Relations[r].Edges
	}
	if err := config.Reserve(int64(g.Nodes)*bytesPerNode + int64(links)*bytesPerLink); err != nil {
		return nil, err
	}
	c := &Corpus{Config: config, Graph: g, links: listLinks(ctx, g, config.Links, links)}
	uses := countUsage(ctx, g, config.Bags, c.links)
	c.MinCount = uses.dropRareWords(g, config)
	c.linkRole = uses.linkRoles(g)
	c.setGroups(ctx, uses.groups(g, c.linkRole))
	return c, c.CheckSize(config.MinCount > 0)
}

// Select returns the corpus with only some of its documents and links selected for
// training. The others keep their rows, so that every selection has the same vocabulary.
func (c *Corpus) Select(ctx context.Context, document func(models.Node) bool, link func(models.Edge) bool) *Corpus {
	part := *c
	part.trainsDocument = func(n models.Node) bool { return document(n) && c.SelectsDocument(n) }
	part.trainsLink = func(e models.Edge) bool { return link(e) && c.SelectsLink(e) }
	part.count(ctx)
	return &part
}

// Subsample returns the corpus with a random share of its documents, and all its
// links and terms. Documents that are linked keep their rows.
func (c *Corpus) Subsample(ctx context.Context, share float64) *Corpus {
	dropped := func(n models.Node) bool { return c.Random(subsampling).Node(n) >= share }
	groups := slices.Clone(c.Groups)
	for i, g := range groups {
		if g.Role == Document && !g.Linked {
			groups[i].Nodes = slices.DeleteFunc(slices.Clone(g.Nodes), dropped)
		}
	}
	sample := *c
	sample.trainsDocument = func(n models.Node) bool { return !dropped(n) && c.SelectsDocument(n) }
	sample.setGroups(ctx, groups)
	return &sample
}

// setGroups gives the groups' nodes their rows, and counts what those hold.
func (c *Corpus) setGroups(ctx context.Context, groups []Group) {
	c.Groups = groups
	c.groupOf = nil
	for role := range c.rowOf {
		c.rowOf[role] = slices.Repeat([]int32{NoRow}, c.Graph.Nodes)
	}
	for i, g := range groups {
		groups[i].First = c.Rows()
		for _, n := range g.Nodes {
			c.rowOf[g.Role][n] = int32(c.Rows())
			c.groupOf = append(c.groupOf, int32(i))
		}
	}
	c.linkRows = make([]Link, len(c.links))
	for i, e := range c.links {
		Poll(ctx, i)
		c.linkRows[i] = Link{c.Row(c.LinkRole(e.Source), e.Source), c.Row(c.LinkRole(e.Target), e.Target)}
	}
	c.count(ctx)
}

func (c *Corpus) count(ctx context.Context) {
	c.Lengths = make([]int, c.Rows())
	c.Tokens = 0
	c.EachToken(ctx, func(doc, term int32, count int) {
		c.Lengths[doc] += count
		c.Lengths[term] += count
		c.Tokens += count
	})
	sizes := slices.Clone(c.Lengths)
	c.LinkCopies = 0
	c.EachLink(ctx, func(e models.Edge, l Link) {
		if c.SelectsLink(e) {
			copies := c.Copies(e)
			c.LinkCopies += copies
			sizes[l[Source]] += copies
			sizes[l[Target]] += copies
		}
	})
	c.largestRow = slices.Max(append(sizes, 0))
}

// CheckSize says why nothing can be learned from c, if that is so.
func (c *Corpus) CheckSize(minCountGiven bool) error {
	const tooMany = "the weights count over %d tokens%s, the most that BLOCKLDA can sample"
	const smallerWeights = "a weight is read as a count: store smaller weights, or leave that relation out"
	switch {
	case c.Size() > MaxSize:
		return dataError(fmt.Sprintf(tooMany, MaxSize, ""), smallerWeights)
	case c.largestRow > MaxRowSize:
		return dataError(fmt.Sprintf(tooMany, MaxRowSize, " of one node"), smallerWeights)
	case c.Size() > 0:
		return nil
	case len(c.Links)+len(c.Bags) == 0:
		return dataError("BLOCKLDA needs links, bags or both", "name the links after FOR and the bags after FROM")
	case minCountGiven && c.Rows() > 0:
		return dataError(fmt.Sprintf("no word occurs %d times", c.MinCount), "lower min_count")
	default:
		return dataError("there are no links or documents to learn from", "load some edges into the relations that the model names")
	}
}

// TooManyCounts is the error for rows and topics that together overflow an offset.
func TooManyCounts() error {
	return dataError("there are too many documents and terms for this many topics", "ask for fewer topics, or raise min_count")
}

func dataError(message, hint string) error {
	return &models.DataError{Relation: models.NoRelation, Message: message, Hint: hint}
}

// Choice is a kind of random choice about nodes or edges.
type Choice uint64

// The choices.
const (
	rounding    Choice = iota // whether a fraction of a link counts
	subsampling               // which documents form the topics of a large corpus
	Orientation               // which end of a symmetric link is its source
	Completion                // which half of a held-out document a token is in
)

// Random returns the numbers for one kind of choice, which are independent of those for any other.
func (c *Corpus) Random(choice Choice) hashsplit.Split {
	return hashsplit.Split(models.Mix(c.Seed)).With(uint64(choice))
}

// IsWords reports whether a group's terms are words.
func (c *Corpus) IsWords(g Group) bool {
	return g.Role == Term && g.Type == c.Words && g.Type != models.Untyped
}

// CountWords counts the selected tokens that are words, and the selected documents that have any tokens.
func (c *Corpus) CountWords() (words, documents int) {
	for _, g := range c.Groups {
		for _, length := range c.Lengths[g.First:][:len(g.Nodes)] {
			if c.IsWords(g) {
				words += length
			} else if g.Role == Document && length > 0 {
				documents++
			}
		}
	}
	return words, documents
}

// Size counts the selected tokens and link ends.
func (c *Corpus) Size() int { return c.Tokens + 2*c.LinkCopies }

// Rows is the number of rows.
func (c *Corpus) Rows() int { return len(c.groupOf) }

// Row returns n's row in a role, or NoRow.
func (c *Corpus) Row(role Role, n models.Node) int32 { return c.rowOf[role][n] }

// GroupOf returns the index of a row's group.
func (c *Corpus) GroupOf(row int32) int { return int(c.groupOf[row]) }

// LinkRole returns the role of the row that counts n's links.
func (c *Corpus) LinkRole(n models.Node) Role { return c.linkRole[c.Graph.Type(n)] }

// SelectsDocument reports whether a document is trained on.
func (c *Corpus) SelectsDocument(n models.Node) bool {
	return c.trainsDocument == nil || c.trainsDocument(n)
}

// SelectsLink reports whether a link is trained on.
func (c *Corpus) SelectsLink(e models.Edge) bool { return c.trainsLink == nil || c.trainsLink(e) }

// Copies is how many times a link is sampled. A fraction is rounded at random.
func (c *Corpus) Copies(e models.Edge) int {
	return int(min(float64(TokenCount(e.Weight))*c.LinkWeight+c.Random(rounding).Edge(e), MaxSize))
}

// TokenVisitor is told that a document has a term so many times. Both are rows.
type TokenVisitor func(doc, term int32, count int)

// EachToken visits the terms of the selected documents, a document at a time.
func (c *Corpus) EachToken(ctx context.Context, visit TokenVisitor) {
	var doc int32
	visitEdge := func(e models.Edge) {
		if term := c.Row(Term, e.Target); term != NoRow {
			visit(doc, term, TokenCount(e.Weight))
		}
	}
	for n := range models.Node(c.Graph.Nodes) {
		Poll(ctx, int(n))
		doc = c.Row(Document, n)
		if doc != NoRow && c.SelectsDocument(n) {
			EachEdge(c.Graph, n, c.Bags, visitEdge)
		}
	}
}

// EachLink visits each link once, whether or not it is selected.
func (c *Corpus) EachLink(ctx context.Context, visit func(models.Edge, Link)) {
	for i, e := range c.links {
		Poll(ctx, i)
		visit(e, c.linkRows[i])
	}
}

// TokenCount is the number of tokens that an edge of this weight gives.
func TokenCount(weight float32) int { return int(max(1, min(float64(weight)+0.5, MaxSize+1))) }

// EachEdge visits the edges that lead from n by any of the relations, which are in ascending order.
func EachEdge(g *models.Graph, n models.Node, relations []models.Relation, visit func(models.Edge)) {
	if len(relations) == 0 {
		return
	}
	row := g.Row(n)
	for _, run := range row.Runs {
		r := run.Step.Relation()
		if r > relations[len(relations)-1] {
			return
		}
		if _, listed := slices.BinarySearch(relations, r); run.Step.IsBackward() || !listed {
			continue
		}
		weights := row.Weights(run)
		for i, target := range row.Nodes(run) {
			visit(models.Edge{Source: n, Relation: r, Target: target, Weight: models.WeightAt(weights, i)})
		}
	}
}

// scan visits every edge of the relations, by source. A symmetric pair comes both ways.
func scan(ctx context.Context, g *models.Graph, relations []models.Relation, visit func(models.Edge)) {
	for n := range g.Nodes {
		Poll(ctx, n)
		EachEdge(g, models.Node(n), relations, visit)
	}
}

func listLinks(ctx context.Context, g *models.Graph, relations []models.Relation, count int) []models.Edge {
	links := make([]models.Edge, 0, count)
	scan(ctx, g, relations, func(e models.Edge) {
		if e.Source <= e.Target || !g.Relations[e.Relation].Symmetric {
			links = append(links, e)
		}
	})
	return links
}

// Poll halts if ctx has ended, but looks only at some steps of a loop.
func Poll(ctx context.Context, step int) {
	if step%1024 == 0 {
		halt.On(ctx.Err())
	}
}
