package load

import (
	"maps"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// A load reads its file against a snapshot, and finds out only when it has the
// write lock whether another writer has since done something that contradicts
// it (optimistic concurrency control). If so, it reads the file again.

// needsLockToRead reports whether a conflict is too likely, or would be too
// costly: the load changes stored records, or reads records that it cannot read again.
func (l *loading) needsLockToRead() bool {
	return l.record != "" && (l.replace || l.join == layout.On || !l.file.CanRepeat())
}

// assumptions are what the reading of a file took from the graph, besides the schema.
type assumptions struct {
	version     uint64
	recordTypes map[storage.TypeID]bool
	// recordChanges has the count of changes of each relation that records of the load's type have.
	recordChanges map[storage.RelationID]uint64
}

func (l *loading) assume(tx *storage.Tx) assumptions {
	a := assumptions{tx.Version(), recordTypesOf(tx), map[storage.RelationID]uint64{}}
	isRecord := func(t storage.Type) bool { return t.Name == l.record }
	for r := range tx.Relations() {
		if l.record != "" && slices.ContainsFunc(tx.EndTypes(r.ID, storage.Forward), isRecord) {
			a.recordChanges[r.ID] = r.Changes
		}
	}
	return a
}

// conflict says what has made the batch out of date, or returns "". If the file
// cannot be read again, only a declaration counts: its bare names stay as they
// would have been, had this load come first.
func (l *loading) conflict(tx *storage.Tx) string {
	if tx.Version() == l.assumed.version {
		return ""
	}
	now := l.assume(tx)
	canRepeat := l.file.CanRepeat()
	if l.tally.hasUnnamed && !maps.Equal(now.recordChanges, l.assumed.recordChanges) {
		return "changed the records of type " + l.record // whose names were taken to be free
	}
	if canRepeat && l.record == "" && !maps.Equal(now.recordTypes, l.assumed.recordTypes) {
		return "loaded records that ids may name"
	}
	schema := l.readSchema(tx)
	for _, name := range l.batch.Relations() {
		before := l.schema.endsOf(name)
		for i, end := range schema.endsOf(name) {
			if (end.Declared || canRepeat) && (end.Type != before[i].Type || end.Declared != before[i].Declared) {
				return "declared the types of " + query.QuoteName(name)
			}
		}
	}
	return ""
}

func (s *schema) endsOf(relation string) (ends [2]names.WriteEnd) {
	if known := s.ends[relation]; known != nil {
		ends = *known
	}
	return ends
}

// settleConflict makes sure that the batch can be stored in tx.
func (l *loading) settleConflict(tx *storage.Tx) error {
	conflict := l.conflict(tx)
	if conflict == "" {
		return nil
	}
	if !l.file.CanRepeat() {
		return value.Errorf(storage.ErrBusy, query.Position{}, "another writer %s while %s was being read", conflict, l.file.Name()).
			WithHint("nothing was loaded; load it again")
	}
	l.close()
	l.env.Finish() // gives back the memory of the first reading
	l.tally = tally{}
	if err := l.open(); err != nil {
		return err
	}
	return l.read(tx)
}
