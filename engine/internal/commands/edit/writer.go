package edit

import (
	"strconv"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/storage"
)

// writer makes one statement's changes to edges, and counts them.
type writer struct {
	env   *stmt.Env
	tx    *storage.Tx
	prose proseEdits

	// effects counts the stored edges by storage.Change, except for those that
	// annotated counts, of which only properties changed.
	effects   [storage.Reweighted + 1]int
	annotated int
	// properties counts the changed properties of edges that were stored before.
	properties int
	deleted    int
	words      int
}

// putAll stores edges in any order. Of an edge's repeats the highest weight counts.
func (w *writer) putAll(edges []storage.Edge) error {
	if len(edges) == 1 {
		w.effects[w.tx.PutBuffered(edges[0])]++
		return nil
	}
	effects, err := w.tx.PutAll(w.env.Ctx, edges, w.env.Limits())
	for effect, count := range effects {
		w.effects[effect] += count
	}
	return err
}

func (w *writer) deleteAll(edges []storage.Edge) error {
	if len(edges) == 0 {
		return nil
	}
	if err := w.prose.noteAll(w.env, w.tx, edges, proseRemoved); err != nil {
		return err
	}
	deleted, err := w.tx.DeleteAll(w.env.Ctx, edges, w.env.Limits())
	w.deleted += deleted
	return err
}

// finish follows the statement's last change.
func (w *writer) finish() (err error) {
	w.words, err = w.prose.updateWords(w.env, w.tx)
	return err
}

func (w *writer) changed() int64 {
	return int64(w.effects[storage.Added] + w.effects[storage.Reweighted] + w.annotated + w.deleted + w.words)
}

func (w *writer) storeSummary() string {
	added := w.effects[storage.Added]
	summary := "1 edge added" // the commonest case, and worth no garbage
	if added != 1 {
		summary = phrase.Count(added, "edge") + " added"
	}
	if n := w.effects[storage.Reweighted]; n > 0 {
		summary += ", " + phrase.Count(n, "weight") + " changed"
	}
	if w.properties == 1 {
		summary += ", 1 property changed"
	} else if w.properties > 1 {
		summary += ", " + strconv.Itoa(w.properties) + " properties changed"
	}
	if n := w.effects[storage.Unchanged]; n > 0 {
		summary += ", " + strconv.Itoa(n) + " already stored"
	}
	if w.deleted > 0 {
		summary += ", " + phrase.Count(w.deleted, "edge") + " deleted"
	}
	return summary + w.wordSummary()
}

func (w *writer) wordSummary() string {
	if w.words == 0 {
		return ""
	}
	return ", " + phrase.Count(w.words, "word edge") + " updated"
}
