package names

import (
	"context"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/storage"
)

type labelsKey struct{}

// WithLabels returns a context whose statements give their cells a form for people.
func WithLabels(ctx context.Context) context.Context {
	return context.WithValue(ctx, labelsKey{}, true)
}

func wantsLabels(env *stmt.Env) bool { return env.Ctx.Value(labelsKey{}) != nil }

// WantedLabels returns tx's labels if the statement's rows are for people, and otherwise none.
func WantedLabels(env *stmt.Env, tx *storage.Tx) Labels {
	if wantsLabels(env) {
		return LabelsOf(tx)
	}
	return Labels{tx: tx}
}

// InPlace returns the label of a node or relation, or else its text.
func (l Labels) InPlace(text string) string {
	if label, found := l.OfText(text); found {
		return label
	}
	return l.Short(text)
}

// Beside returns a node or relation as "label (text)", or as its text alone if
// it has no label that says more.
func (l Labels) Beside(text string) string {
	label, _ := l.OfText(text)
	return l.beside(label, text)
}

func (l Labels) beside(label, text string) string {
	if _, name := storage.Split(text); label == "" || label == name || label == text {
		return l.Short(text)
	}
	return label + " (" + l.Short(text) + ")"
}

// FeatureCell returns a feature as a cell, which people see with labels.
func (l Labels) FeatureCell(f models.Feature) value.Value {
	text := Labels{tx: l.tx}.Feature(f)
	if !l.Any() {
		return value.Text(text)
	}
	return value.Labelled(text, l.Feature(f))
}

// ChainCell returns a chain as a cell, which people see with labels.
func (l Labels) ChainCell(hops []value.Hop) value.Value {
	if !l.Any() {
		return value.Text(chainText(hops))
	}
	return value.Labelled(chainText(hops), chainText(renameHops(hops, l.InPlace)))
}

// Evidence returns a copy of e with labels beside its nodes and relations, for a drawing.
func (l Labels) Evidence(e *value.Evidence) *value.Evidence {
	if e == nil || !l.Any() {
		return e
	}
	labelled := &value.Evidence{Chains: slices.Clone(e.Chains)}
	if e.Claim != nil {
		labelled.Claim = &renameHops([]value.Hop{*e.Claim}, l.Beside)[0]
	}
	for i, chain := range e.Chains {
		labelled.Chains[i].Hops = renameHops(chain.Hops, l.Beside)
	}
	return labelled
}

func renameHops(hops []value.Hop, rename func(string) string) []value.Hop {
	renamed := make([]value.Hop, len(hops))
	for i, h := range hops {
		renamed[i] = value.Hop{From: rename(h.From), Relation: rename(h.Relation), To: rename(h.To), Backward: h.Backward}
	}
	return renamed
}

// Labelled returns a table whose nodes and relations carry their labels, if the
// statement's rows are for people. It is for the top level, since its nodes are text.
func Labelled(env *stmt.Env, t stmt.Table) stmt.Table {
	if !wantsLabels(env) {
		return t
	}
	return labelledTable{t}
}

type labelledTable struct{ stmt.Table }

func (t labelledTable) Scan(tx *storage.Tx, batch stmt.Batch, sink stmt.Sink) (stmt.Outcome, error) {
	labels := LabelsOf(tx)
	if !labels.Any() {
		return t.Table.Scan(tx, batch, sink)
	}
	columns := t.Columns()
	return t.Table.Scan(tx, batch, func(input int, cells ...value.Value) bool {
		for i, cell := range cells {
			cells[i] = labels.cell(cell, columns[i%len(columns)].Type)
		}
		return sink(input, cells...)
	})
}

func (l Labels) cell(cell value.Value, column value.Type) value.Value {
	switch {
	case cell.Kind() == value.NodeKind:
		text := cell.Text(l.tx)
		label, _ := l.Of(cell.Node())
		return value.Labelled(text, l.beside(label, text))
	case cell.Kind() == value.TextKind && (column == value.NodeType || column == value.RelationType):
		return value.Labelled(cell.String(), l.Beside(cell.String()))
	}
	return cell
}
