package load

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/storage"
)

// noteTwins warns of untyped nodes that now share their name with a typed one.
// That is nearly always one thing split in two, by a file loaded without types.
func (l *loading) noteTwins(tx *storage.Tx) error {
	untyped := tx.Types()[storage.Untyped].Nodes
	if untyped == 0 || untyped == tx.NodeCount() {
		return nil
	}
	first := l.loaded.FirstNew
	bound := storage.NodeID(tx.NodeBound())
	twins := twinFinder{tx: tx, firstNew: first, seen: map[storage.NodeID]bool{}}
	// Either look up each new node, or each untyped one, whichever is less work.
	fromUntyped := int(bound-first) > untyped+int(first)/64
	if fromUntyped {
		first = 0
	}
	for n := first; n < bound; n++ {
		if n%1024 == 0 && l.env.Ctx.Err() != nil {
			return l.env.Ctx.Err()
		}
		if !fromUntyped || tx.TypeOf(n) == storage.Untyped {
			twins.look(tx.Name(n))
		}
	}
	if len(twins.seen) > 0 {
		l.note("this load left %s of typed nodes, such as %s beside %s; if they are the same things, declare the types when loading, as in INTO r(a, b)",
			phrase.Count(len(twins.seen), "untyped twin"), names.Brief(tx.Text(twins.example[0])), names.Brief(tx.Text(twins.example[1])))
	}
	return nil
}

type twinFinder struct {
	tx       *storage.Tx
	firstNew storage.NodeID
	seen     map[storage.NodeID]bool
	example  [2]storage.NodeID
}

// look finds whether a name has an untyped node and a typed one, either of them
// new. A word that happens to be spelt like a node is no twin.
func (f *twinFinder) look(name string) {
	named := f.tx.Named(name)
	if len(named) < 2 || f.tx.TypeOf(named[0]) != storage.Untyped {
		return
	}
	at := slices.IndexFunc(named[1:], func(n storage.NodeID) bool {
		typ := f.tx.Types()[f.tx.TypeOf(n)].Name
		return max(n, named[0]) >= f.firstNew && typ != words.Type && typ != graphs.ProseType
	})
	if at < 0 {
		return
	}
	if f.seen[named[0]] = true; len(f.seen) == 1 {
		f.example = [2]storage.NodeID{named[0], named[1+at]}
	}
}
