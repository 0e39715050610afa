package exec

import (
	"cmp"
	"iter"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/scalar"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage"
)

// RelationScan binds a relation variable to every relation.
type RelationScan struct {
	Stage
	Variable bind.Slot
}

func (s *RelationScan) push(m *Machine, ways uint64) bool {
	for r := range m.Tx.Relations() {
		if m.words[s.Variable] = uint64(r.ID); !s.pass(m, ways) {
			return false
		}
	}
	return true
}

// TypeCount counts the nodes of some types without reading them.
type TypeCount struct {
	Stage
	Types []bind.Slot
}

func (c *TypeCount) push(m *Machine, ways uint64) bool {
	count := m.countNodesOf(c.Types)
	return count == 0 || c.pass(m, times(ways, uint64(count)))
}

func (m *Machine) countNodesOf(types []bind.Slot) (count int) {
	for i, t := range types {
		if !m.holds(types[:i], m.words[t]) {
			count += m.Tx.Type(m.Type(t)).Nodes
		}
	}
	return count
}

// NodeScan binds a node variable to every node that passes some tests of it alone.
type NodeScan struct {
	Stage
	Variable bind.Slot
	// Prefix, if set, is a LIKE whose pattern starts with plain text. The scan then
	// reads only that range of the index of names.
	Prefix *bind.Like
	// Repeats says that the scan runs for many bindings, so it keeps its nodes.
	Repeats bool

	// types is that of an IS, which needs no further read.
	types       []bind.Slot
	filters     []*Filter
	readsInputs bool

	nodes    []storage.NodeID
	complete bool
}

// AddTest makes the scan apply a test that cannot fail.
func (s *NodeScan) AddTest(c *bind.Condition) {
	s.readsInputs = s.readsInputs || c.ReadsInputs
	if c.HasType != nil && !c.Negated && s.types == nil {
		s.types = c.HasType.Types
	} else {
		s.filters = append(s.filters, NewFilter(c))
	}
}

func (s *NodeScan) reset(e extent) { s.complete = s.complete && e == ofInputs && !s.readsInputs }

func (s *NodeScan) push(m *Machine, ways uint64) bool {
	if !s.Repeats {
		for range s.matches(m) {
			if !s.pass(m, ways) {
				return false
			}
		}
		return true
	}
	if !s.complete {
		s.nodes = s.nodes[:0]
		for n := range s.matches(m) {
			s.nodes = add(m, s.nodes, n)
		}
		sortFunc(m, s.nodes, cmp.Compare)
		s.complete = true
	}
	for _, n := range s.nodes {
		if m.words[s.Variable] = uint64(n); !s.pass(m, ways) {
			return false
		}
	}
	return true
}

// matches binds the variable to each node that passes the tests.
func (s *NodeScan) matches(m *Machine) iter.Seq[storage.NodeID] {
	return func(yield func(storage.NodeID) bool) {
		candidates := m.Tx.Nodes()
		if s.Prefix != nil {
			candidates = nodesWithPrefix(m, m.PrefixOf(s.Prefix))
		} else if s.types != nil {
			candidates = nodesOf(m, s.types)
		}
		for n := range candidates {
			if m.tick(1); s.types != nil && !m.holds(s.types, uint64(n.Type)) {
				continue
			}
			if m.words[s.Variable] = uint64(n.ID); s.passesFilters(m) && !yield(n.ID) {
				return
			}
		}
	}
}

func (s *NodeScan) passesFilters(m *Machine) bool {
	for _, f := range s.filters {
		result, err := f.test(m)
		if halt.On(err); result != f.wanted {
			return false
		}
	}
	return true
}

// nodesOf yields the nodes of some types in order of id, without their names. It starts
// among the texts, in case a few are enough, and goes on in the list of all types.
func nodesOf(m *Machine, types []bind.Slot) iter.Seq[storage.Node] {
	const readFirst = 4096
	return func(yield func(storage.Node) bool) {
		left := m.countNodesOf(types)
		visit := func(n storage.Node) bool {
			left--
			return yield(n) && left > 0
		}
		var all []storage.TypeID
		var next storage.NodeID
		for n := range m.Tx.Nodes() {
			next = n.ID + 1
			if m.tick(1); left == 0 || m.holds(types, uint64(n.Type)) && !visit(n) {
				return
			}
			if next > readFirst {
				if all = m.functions.AllTypes(); all != nil {
					break
				}
			}
		}
		for ; int(next) < len(all); next++ {
			if m.tick(1); m.holds(types, uint64(all[next])) && m.Tx.Live(next) && !visit(storage.Node{ID: next, Type: all[next]}) {
				return
			}
		}
	}
}

// PrefixOf returns the plain text that a constant pattern starts with, as far as the index can use it.
func (m *Machine) PrefixOf(like *bind.Like) []rune {
	const longest = 24 // well within the bytes by which names are indexed
	prefix := scalar.NewPattern(scalar.Name(m.Tx, m.Value(like.Pattern))).Prefix()
	if len(prefix) > 0 && (prefix[0] == ' ' || prefix[0] == '/') {
		return nil // Such a name may be stored after a word joiner.
	}
	return prefix[:min(len(prefix), longest)]
}

// nodesWithPrefix yields the nodes whose names, or lexical forms, start with
// prefix in any case. The index is in byte order, so it descends through the
// spellings of the prefix as in a trie, leaving those that no name has.
func nodesWithPrefix(m *Machine, prefix []rune) iter.Seq[storage.Node] {
	if len(prefix) == 0 || prefix[0] == '"' {
		return m.Tx.Nodes()
	}
	return func(yield func(storage.Node) bool) {
		var descend func(spelt string, rest []rune) bool
		descend = func(spelt string, rest []rune) bool {
			m.tick(1)
			occurs := false
			for n := range m.Tx.NodesByName(spelt) {
				if occurs = true; len(rest) > 0 {
					break
				}
				if !yield(n) {
					return false
				}
			}
			if !occurs || len(rest) == 0 {
				return true
			}
			for _, r := range scalar.Cases(rest[0]) {
				if !descend(spelt+string(r), rest[1:]) {
					return false
				}
			}
			return true
		}
		_ = descend("", prefix) && descend(`"`, prefix)
	}
}

// ListScan binds a variable to each value of a list of ValueKind.
type ListScan struct {
	Stage
	*bind.In
}

func (s *ListScan) push(m *Machine, ways uint64) bool {
	for _, v := range m.lists[s.List.Index].values {
		if m.words[s.Subject.Slot] = m.encode(v); !s.pass(m, ways) {
			return false
		}
	}
	return true
}
