package match

import (
	"math"

	"github.com/kgdb/kgdb/engine/internal/literal"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/storage"
)

const (
	// bytesPerTick is how much text counts as one operation.
	bytesPerTick = 256
	// mapEntrySize is about what a map takes for a string and a number.
	mapEntrySize = 48
)

// texts numbers the values of the variables of textKind in one run.
type texts struct {
	derived []string
	numbers map[string]uint64
}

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
	text := m.tx.Text(n)
	m.tick(1 + len(text)/bytesPerTick)
	return text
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
	v := literal.Parse(m.name(kind, bits))
	return v.Float, v.Kind == literal.Number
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

func textSize(v value.Value) int {
	if v.Kind() != value.TextKind {
		return 0
	}
	return len(v.String())
}
