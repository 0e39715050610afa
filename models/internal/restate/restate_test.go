package restate

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/models"
)

const (
	cites, citedBy, from, to, party, likes, inGroup, groupLikes models.Relation = 0, 1, 2, 3, 4, 5, 6, 7

	papers, citations = 100, 300
)

// restatedGraph states each citation three more times: by its inverse, by a node
// with from and to, and by a node with two parties. likes shares most of its pairs.
func restatedGraph() *models.Graph {
	random := rand.New(rand.NewPCG(1, 2))
	var edges []models.Edge
	add := func(source models.Node, r models.Relation, target models.Node) {
		edges = append(edges, models.Edge{Source: source, Relation: r, Target: target})
	}
	for i := range models.Node(citations) {
		a := i % (papers / 2)
		b := papers/2 + (a+7*(i/(papers/2)))%(papers/2)
		add(a, cites, b)
		add(b, citedBy, a)
		add(papers+2*i, from, a)
		add(papers+2*i, to, b)
		add(papers+2*i+1, party, a)
		add(papers+2*i+1, party, b)
		if i%10 == 0 {
			b = models.Node(random.IntN(papers / 2))
		}
		add(a, likes, b)
	}
	return models.FromEdges(edges, nil)
}

func equalPaths(a, b []models.Path) bool { return slices.EqualFunc(a, b, slices.Equal) }

func TestCopiesAndStatementNodesAreFound(t *testing.T) {
	found := Find(restatedGraph(), []models.Relation{cites})
	// ^party/party also leads from the cited paper to the citing one, which is new.
	for step, want := range map[models.Step][]models.Path{
		cites.Forward():  {{citedBy.Backward()}, {from.Backward(), to.Forward()}},
		cites.Backward(): {{citedBy.Forward()}, {to.Backward(), from.Forward()}},
	} {
		if !equalPaths(found[step], want) {
			t.Errorf("step %d: got %v, want %v", step, found[step], want)
		}
	}
}

func TestASymmetricRelationIsRestatedFromBothEnds(t *testing.T) {
	g := restatedGraph()
	var edges []models.Edge
	for _, r := range []models.Relation{cites, from, to, party} {
		edges = slices.AppendSeq(edges, g.Edges(r))
	}
	got := Find(models.FromEdges(edges, nil, cites), []models.Relation{cites})[cites.Forward()]
	want := []models.Path{{from.Backward(), to.Forward()}, {to.Backward(), from.Forward()}, {party.Backward(), party.Forward()}}
	if !equalPaths(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAPathWithNewAnswersIsNoRestatement(t *testing.T) {
	g := restatedGraph().Select(func(e models.Edge) bool { return e.Relation != cites || e.Source%10 != 0 })
	if found := Find(g, []models.Relation{cites}); len(found) > 0 {
		t.Errorf("got %v", found)
	}
}

func TestARuleThroughOtherThingsIsNoRestatement(t *testing.T) {
	const groups = 25
	var edges []models.Edge
	for n := range models.Node(papers) {
		group := papers + n%groups
		edges = append(edges,
			models.Edge{Source: n, Relation: inGroup, Target: group},
			models.Edge{Source: group, Relation: groupLikes, Target: group + groups},
			models.Edge{Source: n, Relation: likes, Target: group + groups})
	}
	if found := Find(models.FromEdges(edges, nil), []models.Relation{likes, groupLikes}); len(found) > 0 {
		t.Errorf("got %v", found)
	}
}

func TestLoopsAndTwinsAreNoStatements(t *testing.T) {
	var edges []models.Edge
	for n := range models.Node(papers) {
		edges = append(edges,
			models.Edge{Source: n, Relation: likes, Target: papers + n/2},
			models.Edge{Source: n, Relation: from, Target: n},
			models.Edge{Source: n, Relation: to, Target: n ^ 1})
	}
	if found := Find(models.FromEdges(edges, nil), []models.Relation{likes}); len(found) > 0 {
		t.Errorf("got %v", found)
	}
}

func TestPairsListedBothWaysRestateEachOther(t *testing.T) {
	var edges []models.Edge
	for n := range models.Node(papers) {
		edges = append(edges, models.Edge{Source: n, Target: n ^ 1})
	}
	got := Find(models.FromEdges(edges, nil), []models.Relation{cites})[cites.Forward()]
	if !equalPaths(got, []models.Path{{cites.Backward()}}) {
		t.Errorf("got %v", got)
	}
}

func TestSelectDropsAnEdgeWithItsRestatements(t *testing.T) {
	g := Select(restatedGraph(), []models.Relation{cites}, func(e models.Edge) bool { return e.Relation != cites || e.Source != 3 })
	const left = citations - citations/(papers/2)
	for r, want := range map[models.Relation]int{cites: left, citedBy: left, from: left, to: left, party: 2 * citations} {
		if got := g.Relations[r].Edges; got != want {
			t.Errorf("relation %d has %d edges, want %d", r, got, want)
		}
	}
	if row := g.Row(3); row.Neighbours(citedBy.Backward()) != nil || row.Neighbours(from.Backward()) != nil {
		t.Error("the wrong edges were dropped")
	}
}
