package edit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// proseEdits keeps a record's word edges in step with its prose.
//
// It collects the texts that a statement adds to or takes from each record.
// Afterwards, each word of those texts gets as its weight the number of times
// that it stands in all of the record's prose. Other word edges, such as those
// inserted by hand, are left alone, and taking a text away adds no word edge.
// The zero value is ready.
type proseEdits struct {
	byRecord map[storage.NodeID][]proseText
	rules    map[storage.RelationID]words.Rules
}

// proseText is a text with the relation whose rules cut it.
type proseText struct {
	relation storage.RelationID
	text     string
	change   proseChange
}

// proseChange says whether a statement adds a text or takes it away.
type proseChange bool

const (
	proseAdded   proseChange = true
	proseRemoved proseChange = false
)

// noteAll notes those of edges that hold prose. Call it before they are deleted.
func (p *proseEdits) noteAll(env *stmt.Env, tx *storage.Tx, edges []storage.Edge, change proseChange) error {
	var r *storage.Relation
	for i, e := range edges {
		if r == nil || r.ID != e.Relation {
			r = tx.Relation(e.Relation)
		}
		if r.Prose == "" || !names.IsProse(tx, e.Target) {
			continue
		}
		if p.byRecord == nil {
			p.byRecord = map[storage.NodeID][]proseText{}
		}
		text := tx.Name(e.Target)
		p.byRecord[e.Source] = append(p.byRecord[e.Source], proseText{e.Relation, text, change})
		if err := cmp.Or(cancelled(env, i), env.Reserve(int64(len(text))+mapEntryBytes)); err != nil {
			return err
		}
	}
	return nil
}

// updateWords returns the number of word edges that it added, changed or deleted.
func (p *proseEdits) updateWords(env *stmt.Env, tx *storage.Tx) (changed int, err error) {
	if len(p.byRecord) == 0 {
		return 0, nil
	}
	if err := p.readRules(tx); err != nil {
		return 0, err
	}
	for _, record := range slices.Sorted(maps.Keys(p.byRecord)) {
		edited, err := p.count(env, p.byRecord[record])
		if err != nil {
			return 0, err
		}
		added, err := p.count(env, slices.DeleteFunc(p.byRecord[record], func(t proseText) bool { return t.change == proseRemoved }))
		if err != nil {
			return 0, err
		}
		counts, err := p.count(env, p.textsOf(tx, record))
		if err != nil {
			return 0, err
		}
		for _, word := range slices.Sorted(maps.Keys(edited)) {
			differs, err := setWord(tx, record, word, counts[word], added[word] > 0)
			if err != nil {
				return 0, err
			}
			if differs {
				changed++
			}
		}
	}
	return changed, nil
}

func (p *proseEdits) readRules(tx *storage.Tx) error {
	p.rules = map[storage.RelationID]words.Rules{}
	for r := range tx.Relations() {
		if r.Prose == "" {
			continue
		}
		rules, ok := words.ParseRules(r.Prose)
		if !ok {
			return value.Errorf(value.ErrInvalid, query.Position{}, "the prose of %s was cut in a way that this version does not know", query.QuoteName(r.Name)).
				WithHint("load its records again")
		}
		p.rules[r.ID] = rules
	}
	return nil
}

// textsOf returns all the prose that a record has now.
func (p *proseEdits) textsOf(tx *storage.Tx, record storage.NodeID) (texts []proseText) {
	for r := range p.rules {
		for n := range tx.Neighbours(record, r, storage.Forward) {
			if names.IsProse(tx, n) {
				texts = append(texts, proseText{relation: r, text: tx.Name(n)})
			}
		}
	}
	return texts
}

func (p *proseEdits) count(env *stmt.Env, texts []proseText) (map[string]int, error) {
	counts := map[string]int{}
	for _, t := range texts {
		counted, err := p.rules[t.relation].Count(env.Ctx, t.text)
		if err != nil {
			return nil, err
		}
		for _, c := range counted {
			counts[c.Word] += c.Count
		}
	}
	return counts, nil
}

// setWord gives a word edge a weight, or deletes it at 0, and reports whether that changed it.
func setWord(tx *storage.Tx, record storage.NodeID, word string, count int, mayAdd bool) (changed bool, err error) {
	r := tx.RelationNamed(words.Type)
	typ := cmp.Or(names.WriteEndOf(tx, r, storage.Backward).Type, words.Type) // as LOAD chooses it
	text := typ + ":" + word
	n, exists := tx.Node(text)
	exists = exists && r != nil
	switch {
	case count == 0:
		return exists && tx.Delete(record, r.ID, n), nil
	case !mayAdd && (!exists || tx.Weight(record, r.ID, n) == 0):
		return false, nil
	}
	if r != nil {
		if err := checkDeclared(tx, r, storage.Forward, tx.Text(record), query.Position{}); err != nil {
			return false, err
		}
	}
	e := storage.Edge{Source: record, Weight: float64(count)}
	if e.Relation, err = tx.InternRelation(words.Type); err != nil {
		return false, err
	}
	if e.Target, err = tx.Intern(text); err != nil {
		return false, err
	}
	return tx.Put(e) != storage.Unchanged, nil
}

// UpdateWords brings the word edges of some records in step with their prose,
// after the given edges were stored or deleted. It returns the number that changed.
func UpdateWords(env *stmt.Env, tx *storage.Tx, edges []storage.Edge) (changed int, err error) {
	var edits proseEdits
	if err := edits.noteAll(env, tx, edges, proseAdded); err != nil {
		return 0, err
	}
	return edits.updateWords(env, tx)
}

// RecountWords gives each word of some records' prose its count in all of that prose.
func RecountWords(env *stmt.Env, tx *storage.Tx, records []storage.NodeID) error {
	if len(records) == 0 {
		return nil
	}
	var p proseEdits
	if err := p.readRules(tx); err != nil {
		return err
	}
	// A fixed order gives new words the same ids, whichever worker found their record.
	for _, record := range slices.Compact(slices.Sorted(slices.Values(records))) {
		counts, err := p.count(env, p.textsOf(tx, record))
		if err != nil {
			return err
		}
		for _, word := range slices.Sorted(maps.Keys(counts)) {
			if _, err := setWord(tx, record, word, counts[word], true); err != nil {
				return err
			}
		}
	}
	return nil
}

// CutAll gives every text of a relation of prose its word edges. It returns the number that changed.
func CutAll(env *stmt.Env, tx *storage.Tx, r storage.RelationID) (changed int, err error) {
	edges, err := allEdges(env, tx, r)
	if err != nil {
		return 0, err
	}
	changed, err = UpdateWords(env, tx, edges)
	if word := tx.RelationNamed(words.Type); err == nil && word != nil {
		err = tx.IndexSources(env.Ctx, word.ID, env.SpillingLimits()) // SEARCH needs the records' lengths.
	}
	return changed, err
}

func allEdges(env *stmt.Env, tx *storage.Tx, r storage.RelationID) (edges []storage.Edge, err error) {
	for e := range tx.Edges(r) {
		if err := cmp.Or(cancelled(env, len(edges)), push(env, &edges, e)); err != nil {
			return nil, err
		}
	}
	return edges, nil
}
