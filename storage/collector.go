package storage

import "github.com/kgdb/kgdb/storage/internal/task"

// collector reclaims the texts of dead nodes, and the types that they leave
// unused. It is an incremental garbage collector, paced by allocation.
//
// Each new name adds its size to a debt. Once the debt is large beside the live
// nodes, a pass over all texts begins, which the commits that make nodes carry
// on in steps. So the dead texts stay in proportion to the live ones, and a pass
// costs each new node a constant. Deleting alone collects nothing: a graph that
// is emptied and filled with the same names keeps its ids, and its models theirs.
type collector struct {
	work       task.Task
	s          *session
	catalog    *catalog
	dictionary *dictionary
}

const (
	// nameOverhead and typeOverhead are what a name or a type adds to the debt beside its bytes.
	nameOverhead = 16
	typeOverhead = 64
	// A pass begins at a debt of leastDebt, and debtPerLiveNode more for each live node.
	leastDebt       = 64 << 10
	debtPerLiveNode = 8
	// A step reclaims up to leastStep texts, and stepPerNewNode more for each node
	// that its commit has made. That outruns them, and bounds the commit's size.
	leastStep      = 2048
	stepPerNewNode = 2
)

// step does the share of the work that falls to a commit.
func (c collector) step() {
	nodes := &c.s.now.nodes
	before := c.s.base.nodes
	if nodes.debt == before.debt || nodes.debt < uint64(leastDebt+debtPerLiveNode*c.catalog.NodeCount()) {
		return
	}
	if c.catalog.NodeCount() < int(nodes.bound) {
		dead, next := c.findDead(leastStep + stepPerNewNode*int(nodes.bound-before.bound))
		if len(dead) > 0 {
			c.dictionary.forget(dead)
		}
		nodes.collectFrom = next
		if next != 0 {
			return
		}
	}
	c.catalog.reclaimTypes()
	nodes.debt = 0
	nodes.collectFrom = 0
}

// findDead lists the next dead nodes that have a text. It returns the id at
// which to go on, or 0 at the end of the pass.
func (c collector) findDead(limit int) (dead []NodeID, next NodeID) {
	visited := 0
	c.dictionary.texts().scan(c.s.now.nodes.collectFrom, noNode, withoutLongNames, func(node Node) bool {
		c.work.Poll(visited)
		visited++
		if len(dead) == limit {
			next = node.ID
			return false
		}
		if !c.dictionary.Live(node.ID) {
			dead = append(dead, node.ID)
		}
		return true
	})
	return dead, next
}
