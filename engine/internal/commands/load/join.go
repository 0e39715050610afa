package load

import (
	"cmp"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/formats"
	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/storage"
)

// A file of nodes gives its records a type, and a file of edges names them by
// bare ids. The two are joined in either order. Edges that come second find the
// records. Records that come second can adopt the nodes of their ids, but that
// renames stored nodes, so it is done only when the statement asks.

var joinAll = rows.Clause{Name: joinOption.Name, Value: "true"}

// recordTypesOf returns the types of the nodes that have fields: relations that
// declare only their targets, as a load of records leaves them.
func recordTypesOf(tx *storage.Tx) map[storage.TypeID]bool {
	types := map[storage.TypeID]bool{}
	for r := range tx.Relations() {
		if r.Declared[storage.Forward] != storage.Untyped || r.Declared[storage.Backward] == storage.Untyped || r.Label {
			continue
		}
		for _, typ := range tx.EndTypes(r.ID, storage.Forward) {
			types[typ.ID] = true
		}
	}
	delete(types, storage.Untyped)
	return types
}

// joiner finds the stored node that an id names at an end without a type.
type joiner struct {
	tx          *storage.Tx
	recordTypes map[storage.TypeID]bool
	// numbers says that ids which are numbers join too. Unrelated files share those by chance.
	numbers bool
	// joined caches the outcome for ids that were looked up.
	joined map[string][]byte
}

// newJoiner returns nil if the graph has nothing to join.
func newJoiner(tx *storage.Tx, s *schema, recordTypes map[storage.TypeID]bool, numbers bool) *joiner {
	hasTyped := tx.NodeCount() > tx.Type(storage.Untyped).Nodes
	if s.record != "" || len(recordTypes) == 0 && (len(s.labels) == 0 || !hasTyped) {
		return nil
	}
	return &joiner{tx: tx, recordTypes: recordTypes, numbers: numbers, joined: map[string][]byte{}}
}

// join returns the text of the record that has this id, or else the id. What
// gets a label may be of any type, and may have a number for its id.
func (j *joiner) join(id []byte, getsLabel bool) (node []byte, fault *formats.Fault) {
	const mostCached = 1 << 16
	const longestID = 256
	if len(id) > longestID || len(j.recordTypes) == 0 && !getsLabel {
		return id, nil
	}
	if node, isCached := j.joined[string(id)]; isCached && !getsLabel {
		return node, nil
	}
	var found []string
	if err := storage.Guard(func() error { found = j.find(string(id), getsLabel); return nil }); err != nil {
		return nil, rows.Faultf(nil, "%v", err).AsFatal()
	}
	_, isNumber := rows.ParseDecimal(id)
	const declare = "declare the types of the ends, as in INTO r(a, b) or CREATE RELATION r(a, b), or keep the ids untyped WITH (join = false)"
	switch {
	case len(found) > 1:
		return nil, rows.Faultf(id, "%s could be %s", rows.Show(id), phrase.Some(found, names.Brief)).WithHint(declare).AsFatal()
	case len(found) == 1 && isNumber && !j.numbers && !getsLabel:
		return nil, rows.Faultf(id, "%s could be %s, or another thing with that number", id, names.Brief(found[0])).
			WithHint(declare).WithFix("if every number that is a record's id means that record", joinAll).AsFatal()
	case len(found) == 1:
		node = []byte(found[0])
	default:
		node = slices.Clone(id)
	}
	if len(j.joined) == mostCached {
		clear(j.joined)
	}
	if !getsLabel {
		j.joined[string(id)] = node
	}
	return node, nil
}

func (j *joiner) find(id string, anyType bool) (found []string) {
	if _, exists := j.tx.Node(id); exists {
		return nil
	}
	for _, n := range j.tx.Named(id) {
		typ := j.tx.Type(j.tx.TypeOf(n))
		if j.recordTypes[typ.ID] || anyType && typ.Name != words.Type && typ.Name != graphs.ProseType {
			found = append(found, j.tx.Text(n))
		}
	}
	records := slices.DeleteFunc(slices.Clone(found), func(text string) bool {
		n, _ := j.tx.Node(text)
		return !j.recordTypes[j.tx.TypeOf(n)]
	})
	if _, isNumber := rows.ParseDecimal([]byte(id)); len(records) > 0 && !isNumber { // A record is often named like one of its own values.
		return records
	}
	return found
}

// checkKinds refuses to make one node of two things that share a number, such as user 1 and film 1.
func (l *loading) checkKinds() error {
	kinds := l.file.Kinds()
	relation := l.options.Into
	if ends := l.schema.endsOf(relation); kinds[0] == "" || relation == "" || l.join != layout.Detect || ends[0].Type != "" || ends[1].Type != "" {
		return nil
	}
	err := rows.BadInput(0, "without types, %s 1 and %s 1 would be one node", kinds[0], kinds[1])
	err.Input = value.InputPlace{File: l.file.Name()}
	return err.WithHint("if they are, write INTO %s; if not: %s",
		layout.IntoKinds(relation, [2]string{kinds[0], kinds[0]}).Value, l.statement.Restate([]rows.Clause{layout.IntoKinds(relation, kinds)}))
}

// adoption is a stored node, and the text that it has as a record.
type adoption struct {
	node storage.NodeID
	text string
}

// considerAdopting notes the node that a new record's id names as it stands,
// unless that has a type which someone gave it.
func (w *worker) considerAdopting(id, record []byte) error {
	n, exists := w.tx.Node(string(id))
	if !exists || w.join == layout.Off {
		return nil
	}
	if typ := w.tx.TypeOf(n); w.recordTypes[typ] || w.schema.declared[typ] {
		return nil
	}
	w.tally.adopted = append(w.tally.adopted, adoption{n, string(record)})
	return w.env.Reserve(int64(len(record)) + 64)
}

// checkAdoption refuses to split nodes in two, if most of the ids are those of stored nodes.
func (l *loading) checkAdoption(tx *storage.Tx) error {
	adopted := l.tally.adopted
	slices.SortFunc(adopted, func(a, b adoption) int { return cmp.Compare(a.node, b.node) })
	if l.join == layout.On || len(adopted) == 0 || 2*len(adopted) < min(l.tally.records, tx.NodeCount()) {
		return nil
	}
	err := rows.BadInput(0, "%s would not join the stored nodes with their ids, such as %s beside %s",
		phrase.Count(len(adopted), "record"), names.Brief(adopted[0].text), names.Brief(tx.Text(adopted[0].node)))
	err.Input = value.InputPlace{File: l.file.Name()}
	return err.WithHint("if they are other things, add WITH (join = false); to give those nodes the type %s: %s", l.record, l.statement.Restate([]rows.Clause{joinAll}))
}

func (l *loading) adopt(tx *storage.Tx) error {
	if l.join != layout.On {
		return nil
	}
	for _, a := range slices.Compact(l.tally.adopted) {
		if err := cmp.Or(l.env.Ctx.Err(), tx.RenameNode(a.node, a.text)); err != nil {
			return err
		}
	}
	return nil
}
