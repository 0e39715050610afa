package match

import (
	"math"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/storage"
)

const (
	// recentTexts is the size of the cache of node texts. The outer variables of
	// a join repeat from row to row, and so do hubs.
	recentTexts = 64
	// bytesPerTick is how much text counts as one operation.
	bytesPerTick = 256
	// mapEntrySize is about what a map takes for a string and a number.
	mapEntrySize = 48
)

// texts turns the values of one run into text.
type texts struct {
	recent [recentTexts]struct {
		node storage.NodeID
		text string
	}
	// derived holds the values of variables of textKind, and numbers their indexes.
	derived []string
	numbers map[string]uint64
}

func (t *texts) reset() { *t = texts{} }

// value returns what a slot of that kind holds, as a cell.
func (m *machine) value(kind Kind, bits uint64) value.Value {
	switch kind {
	case NodeKind:
		return value.Text(m.text(storage.NodeID(bits)))
	case RelationKind:
		return value.Text(m.tx.Relation(storage.RelationID(bits)).Name)
	case WeightKind:
		return value.Float(math.Float64frombits(bits))
	}
	return value.Text(m.texts.derived[bits])
}

func (m *machine) text(n storage.NodeID) string {
	entry := &m.texts.recent[n%recentTexts]
	if entry.node != n || entry.text == "" {
		entry.node, entry.text = n, m.tx.Text(n)
	}
	m.tick(1 + len(entry.text)/bytesPerTick)
	return entry.text
}

// name returns a value's text without any type.
func (m *machine) name(kind Kind, bits uint64) string {
	text := m.value(kind, bits).String()
	if kind == NodeKind {
		_, text = storage.Split(text)
	}
	return text
}

func (m *machine) typeName(n storage.NodeID) string { return m.tx.Types()[m.tx.TypeOf(n)].Name }

// number returns a weight, or a name that is a number.
func (m *machine) number(kind Kind, bits uint64) (float64, bool) {
	if kind == WeightKind {
		return math.Float64frombits(bits), true
	}
	return value.Text(m.name(kind, bits)).Number()
}

// intern returns the value that stands for text in a slot of textKind.
func (m *machine) intern(text string) uint64 {
	t := &m.texts
	number, ok := t.numbers[text]
	if !ok {
		if t.numbers == nil {
			t.numbers = map[string]uint64{}
		}
		m.charge(len(text) + mapEntrySize)
		number = uint64(len(t.derived))
		t.numbers[text], t.derived = number, push(m, t.derived, text)
	}
	return number
}
