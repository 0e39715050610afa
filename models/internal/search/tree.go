package search

import (
	"math/rand/v2"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
)

// halfWalk is a walk from the root of a tree: its parent, and one more edge.
type halfWalk struct {
	end    models.Node
	parent int32
	// step is that edge's, in the direction from the source to the answer.
	step models.Step
	// previousAt is 1 + the index of the previous walk with the same end, or 0.
	previousAt int32
	// probability is that of the walk away from the root, given its path.
	// importance is the inverse of its probability of being sampled.
	probability, importance float32
	// toRoot is the probability of the reverse walk, or 0 until it is needed.
	toRoot float32
	length int32
	hash   uint64 // of its path, in the direction from the source to the answer
}

// tree is a sample of the short non-backtracking walks from one node, along
// any relations. It grows a level at a time by particle filtering, as package
// walk does along one path.
type tree struct {
	// isBackward says that the root is an answer, and not the source.
	isBackward bool
	// walks are in order of length, the root first.
	walks []halfWalk

	// The frontier is the runs of edges that leave the longest walks, with the
	// mass on each and its number of edges.
	frontier        []frontierRun
	masses, degrees []float32
	particles       []walk.Particle
}

// frontierRun is a run in the row of a walk's end, or toNamesakes.
type frontierRun struct{ walk, run int32 }

const toNamesakes = -1

func (f frontierRun) edges(view *walk.View, n models.Node) walk.Adjacency {
	if f.run == toNamesakes {
		return view.Namesakes(n)
	}
	row := view.Graph.Row(n)
	return view.Adjacency(n, row, row.Runs[f.run])
}

// grow fills t with about width walks of each length up to depth.
func (t *tree) grow(view *walk.View, root models.Node, depth, width int, random *rand.Rand) {
	const edgesPerNode = 4
	t.walks = append(t.walks[:0], halfWalk{end: root, probability: 1, importance: 1, toRoot: 1})
	level := 0
	for range depth {
		nextLevel := len(t.walks)
		t.expand(view, level, max(1, width/edgesPerNode), random)
		t.sampleEdges(view, width, random)
		level = nextLevel
	}
}

// expand fills the frontier from about size of the walks in t.walks[from:].
func (t *tree) expand(view *walk.View, from, size int, random *rand.Rand) {
	t.masses = t.masses[:0]
	for i := from; i < len(t.walks); i++ {
		t.masses = append(t.masses, t.walks[i].probability*t.walks[i].importance)
	}
	t.particles = walk.Resample(t.particles[:0], t.masses, size, random.Float32())
	frontier := t.frontier[:0]
	masses := t.masses[:0]
	degrees := t.degrees[:0]
	for _, p := range t.particles {
		at := int32(from) + p.Index
		n := t.walks[at].end
		if n == view.Source && at > 0 {
			continue
		}
		for i, run := range view.Graph.Row(n).Runs {
			frontier = append(frontier, frontierRun{at, int32(i)})
			masses = append(masses, p.Mass)
			degrees = append(degrees, float32(run.Len()))
		}
		if namesakes := view.Graph.Names.Of(n).Nodes; len(namesakes) > 0 {
			frontier = append(frontier, frontierRun{at, toNamesakes})
			masses = append(masses, p.Mass)
			degrees = append(degrees, float32(len(namesakes)))
		}
	}
	t.frontier = frontier
	t.masses = masses
	t.degrees = degrees
}

// sampleEdges adds about size walks, by a systematic sample of the frontier's edges.
func (t *tree) sampleEdges(view *walk.View, size int, random *rand.Rand) {
	particlesPerMass := 1 / walk.Threshold(t.masses, t.degrees, size)
	next := random.Float32() // the position of the next particle
	for i, f := range t.frontier {
		particles := t.degrees[i]
		if wanted := t.masses[i] * particlesPerMass; wanted < particles {
			particles = wanted
		}
		if next < particles {
			edges := f.edges(view, t.walks[f.walk].end)
			degree := float32(edges.Len()) // hidden edges may have made it smaller
			for picks := min(particles, degree); next < particles; next++ {
				if next < picks {
					t.extend(view, f.walk, &edges, min(int(next*degree/picks), edges.Len()-1), t.masses[i]*degree/picks)
				}
			}
		}
		next -= particles
	}
}

// extend adds the walk that follows parent along one of the edges, unless it
// backtracks. mass is the parent's probability times the new walk's importance.
func (t *tree) extend(view *walk.View, parent int32, edges *walk.Adjacency, edge int, mass float32) {
	n, weight := edges.Edge(edge)
	p := &t.walks[parent]
	mayLoop := parent == 0 && !t.isBackward
	if !mayLoop && (n == view.Source || n == t.walks[p.parent].end) {
		return
	}
	w := halfWalk{
		end:         n,
		parent:      parent,
		length:      p.length + 1,
		probability: p.probability * (weight / edges.Total),
		importance:  mass / p.probability,
	}
	if t.isBackward {
		w.step = view.Graph.Reverse(edges.Step)
		w.hash = shift(digit(w.step), p.length) + p.hash
	} else {
		w.step = edges.Step
		w.hash = p.hash*hashBase + digit(w.step)
	}
	if w.probability > 0 { // extreme weights can underflow
		t.walks = append(t.walks, w)
	}
}

// probabilityToRoot is the probability of following walk i of a backward tree
// from its end to the root.
func (t *tree) probabilityToRoot(view *walk.View, i int32) float32 {
	w := &t.walks[i]
	if w.toRoot == 0 {
		edges := view.Neighbours(w.end, w.step)
		w.toRoot = edges.Probability(t.walks[w.parent].end) * t.probabilityToRoot(view, w.parent)
	}
	return w.toRoot
}
