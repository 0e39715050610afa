package walk

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// Walker walks all the paths of a trie from a question's source. A walk is lost
// if it returns to the source (except by a loop as its only step), or to a node
// that its path had reached two steps before. The zero value is ready, and
// serves one goroutine.
type Walker struct {
	// Room, if set, is told now and then of the memory that the walk holds, and
	// ends it by returning false.
	Room func(bytes int64) bool

	view     *View
	trie     *Trie
	strategy Strategy
	random   rand.PCG

	// Branch b ends at nodes[ends[b].from:ends[b].to], with those masses.
	ends   []span
	nodes  []models.Node
	masses []float32

	sums      []float32 // by node; all zero between steps
	childOf   []int32   // by step: 1 + its place among a branch's children, or 0
	crossings []crossing
	particles []Particle
	scratch   []float32
}

type span struct{ from, to, work int }

// crossing is the fans that one step is about to cross, with the mass on each.
type crossing struct {
	fans   []Fan
	masses []float32
	edges  int
}

// carry puts mass on the fan that was appended last, or drops it if it is empty.
func (c *crossing) carry(mass float32) {
	last := len(c.fans) - 1
	if edges := c.fans[last].Len(); edges > 0 {
		c.masses, c.edges = append(c.masses, mass), c.edges+edges
	} else {
		c.fans = c.fans[:last]
	}
}

// Walk follows every path of trie through view, or some if ctx ends. The results
// last until the next call.
func (w *Walker) Walk(ctx context.Context, view *View, trie *Trie, strategy Strategy) {
	const tellEvery = 1 << 18 // nodes reached
	w.begin(view, trie, strategy)
	w.leaveSource()
	told := 0
	for b := Root + 1; int(b) < trie.Len(); b++ {
		if len(trie.branches[b].children) == 0 || w.ends[b].to == w.ends[b].from {
			continue
		}
		w.gather(ctx, b)
		for i, child := range trie.branches[b].children {
			if ctx.Err() != nil {
				return
			}
			if w.cross(child, &w.crossings[i]); len(w.nodes) > told+tellEvery && w.Room != nil {
				if told = len(w.nodes); !w.Room(8 * int64(cap(w.nodes))) {
					return
				}
			}
		}
	}
}

// Reached returns the nodes where b ends, in any order, and their probabilities.
func (w *Walker) Reached(b Branch) ([]models.Node, []float32) {
	end := w.ends[b]
	return w.nodes[end.from:end.to], w.masses[end.from:end.to]
}

// Work is about the number of edges that b's last step cost.
func (w *Walker) Work(b Branch) int { return w.ends[b].work }

func (w *Walker) begin(view *View, trie *Trie, strategy Strategy) {
	w.view, w.trie, w.strategy = view, trie, strategy
	w.random.Seed(strategy.Seed, 0)
	w.nodes, w.masses = w.nodes[:0], w.masses[:0]
	w.ends = append(w.ends[:0], make([]span, trie.Len())...)
	if nodes := view.Graph.Nodes; len(w.sums) < nodes {
		w.sums = make([]float32, nodes+nodes/8)
	}
	if steps := view.Graph.Steps(); len(w.childOf) < steps {
		w.childOf = make([]int32, steps)
	}
}

// emptyCrossings returns n crossings that keep their old capacity.
func (w *Walker) emptyCrossings(n int) []crossing {
	for len(w.crossings) < n {
		w.crossings = append(w.crossings, crossing{})
	}
	for i := range n {
		c := &w.crossings[i]
		c.fans, c.masses, c.edges = c.fans[:0], c.masses[:0], 0
	}
	return w.crossings[:n]
}

func (w *Walker) leaveSource() {
	for _, child := range w.trie.branches[Root].children {
		c := &w.emptyCrossings(1)[0]
		c.fans = append(c.fans, w.view.Leaving(w.trie.branches[child].step))
		c.carry(1)
		w.cross(child, c)
	}
}

// gather fills one crossing for each child of b, until ctx ends.
func (w *Walker) gather(ctx context.Context, b Branch) {
	const rowsPerCheck = 256
	children := w.trie.branches[b].children
	crossings := w.emptyCrossings(len(children))
	nodes, masses := w.Reached(b)
	w.particles = Resample(w.particles[:0], masses, w.strategy.width(), w.phase())
	w.markChildren(children, 1)
	for i, p := range w.particles {
		if i%rowsPerCheck == 0 && ctx.Err() != nil {
			break
		}
		if n := nodes[p.Index]; n != w.view.Source {
			w.setOut(n, p.Mass, children, crossings)
		}
	}
	w.markChildren(children, 0)
	for _, child := range children {
		w.ends[child].work = 4 * len(w.particles)
	}
}

// setOut adds n's fans to the crossings of the children that follow them.
func (w *Walker) setOut(n models.Node, mass float32, children []Branch, crossings []crossing) {
	const runsPerSearch = 24 // reading so many runs costs as much as searching for one
	row := w.view.Graph.Row(n)
	if len(children)*runsPerSearch < len(row.Runs) {
		for i, child := range children {
			if run, ok := row.Find(w.trie.branches[child].step); ok {
				w.queue(&crossings[i], n, row, run, mass)
			}
		}
		return
	}
	for _, run := range row.Runs {
		if i := w.childOf[run.Step]; i > 0 {
			w.queue(&crossings[i-1], n, row, run, mass)
		}
	}
}

// queue adds a run of n's row to c.
func (w *Walker) queue(c *crossing, n models.Node, row models.Row, run models.Run, mass float32) {
	c.fans = w.view.appendFan(c.fans, n, row, run)
	c.carry(mass)
}

// markChildren fills childOf if on is 1, and clears it if on is 0.
func (w *Walker) markChildren(children []Branch, on int32) {
	for i, child := range children {
		// The live graph may lack a step that the trie has.
		if step := w.trie.branches[child].step; int(step) < len(w.childOf) {
			w.childOf[step] = on * int32(i+1)
		}
	}
}

// cross takes the last step of b.
func (w *Walker) cross(b Branch, c *crossing) {
	if c.edges == 0 {
		return
	}
	from := len(w.nodes)
	work := w.move(c)
	w.forbidReturns(b)
	w.collect(from)
	w.truncate(from)
	w.ends[b] = span{from, len(w.nodes), w.ends[b].work + work + len(w.nodes) - from}
}

// forbidReturns takes the mass off the source and off the nodes where b was two
// steps earlier. Without that a long path is mostly an echo of a shorter one.
func (w *Walker) forbidReturns(b Branch) {
	parent := w.trie.Parent(b)
	if parent != Root && w.view.Source != models.NoNode {
		w.sums[w.view.Source] = 0
	}
	earlier, _ := w.Reached(w.trie.Parent(parent))
	for _, n := range earlier {
		w.sums[n] = 0
	}
}

// spread shares mass among all of a fan's nodes.
func (w *Walker) spread(fan *Fan, mass float32) {
	if fan.weights != nil || fan.holes != nil {
		for to, weight := range fan.Edges() {
			w.land(to, mass*(weight/fan.Total))
		}
		return
	}
	// This is land without its branches, for the loop where walks spend their time.
	count := len(w.nodes)
	nodes := slices.Grow(w.nodes, len(fan.nodes))[:count+len(fan.nodes)]
	sums, share := w.sums, mass/fan.Total
	for _, to := range fan.nodes {
		sum := sums[to]
		sums[to], nodes[count] = sum+share, to
		if math.Float32bits(sum) == 0 {
			count++
		}
	}
	w.nodes = nodes[:count]
}

func (w *Walker) land(n models.Node, mass float32) {
	if w.sums[n] == 0 {
		w.nodes = append(w.nodes, n)
	}
	w.sums[n] += mass
}

// collect moves the sums of the nodes listed since from into masses.
func (w *Walker) collect(from int) {
	nodes, sums := w.nodes, w.sums
	masses := slices.Grow(w.masses, len(nodes)-from)[:len(nodes)]
	count := from
	for _, n := range nodes[from:] {
		if sum := sums[n]; sum > 0 {
			nodes[count], masses[count], sums[n] = n, sum, 0
			count++
		}
	}
	w.nodes, w.masses = nodes[:count], masses[:count]
}

// phase is a random number from 0 up to 1.
func (w *Walker) phase() float32 { return float32(w.random.Uint64()>>40) / (1 << 24) }
