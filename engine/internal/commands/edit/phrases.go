package edit

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/storage"
)

// JoinPhrases finds the phrases in all the prose of some relations, which a load has just cut by
// rules that have none. It adds them to the relations' rules, and brings the word edges in step.
// earlier holds the rules that the relations had before that load, by which their other records were cut.
func JoinPhrases(env *stmt.Env, tx *storage.Tx, relations []storage.RelationID, rules words.Rules, earlier map[storage.RelationID]string) (phrases int, err error) {
	var records []storage.NodeID
	if rules.Phrases, records, err = findPhrases(env, tx, relations, rules); err != nil {
		return 0, err
	}
	var loaded, joined proseEdits
	if err := loaded.readRules(tx); err != nil {
		return 0, err
	}
	befores := []proseEdits{loaded}
	for _, r := range relations {
		if old, ok := words.ParseRules(earlier[r]); ok && len(old.Phrases) > 0 {
			if len(befores) == 1 {
				befores = append(befores, proseEdits{rules: maps.Clone(loaded.rules)})
			}
			befores[1].rules[r] = old
		}
		declared := tx.Relation(r).Declaration
		declared.Prose = rules.String()
		if err := tx.Declare(env.Ctx, r, declared, env.Limits()); err != nil {
			return 0, err
		}
	}
	if err := joined.readRules(tx); err != nil {
		return 0, err
	}
	for _, record := range records {
		if err := joined.recut(env, tx, record, befores); err != nil {
			return 0, err
		}
	}
	return len(rules.Phrases), nil
}

// findPhrases also returns the records that have prose, in ascending order.
func findPhrases(env *stmt.Env, tx *storage.Tx, relations []storage.RelationID, rules words.Rules) (map[string]struct{}, []storage.NodeID, error) {
	const recordBytes = 8
	counter := rules.NewPhraseCounter()
	var records []storage.NodeID
	var reserved int64
	defer func() { env.Release(reserved) }()
	for _, r := range relations {
		for e := range tx.Edges(r) {
			if !names.IsProse(tx, e.Target) {
				continue
			}
			counter.Add(tx.Name(e.Target))
			records = append(records, e.Source)
			more := counter.Bytes() + recordBytes*int64(len(records)) - reserved
			if err := cmp.Or(env.Ctx.Err(), env.Reserve(more)); err != nil {
				return nil, nil, err
			}
			reserved += more
		}
	}
	slices.Sort(records)
	return counter.Phrases(), slices.Compact(records), nil
}

// recut sets the weights of a record's words that p's rules count otherwise than one of the former sets of rules.
func (p *proseEdits) recut(env *stmt.Env, tx *storage.Tx, record storage.NodeID, befores []proseEdits) error {
	texts := p.textsOf(tx, record)
	counts, err := p.count(env, texts)
	if err != nil {
		return err
	}
	var changed []string
	for _, before := range befores {
		old, err := before.count(env, texts)
		if err != nil {
			return err
		}
		for _, either := range []map[string]int{old, counts} {
			for word := range either {
				if old[word] != counts[word] {
					changed = append(changed, word)
				}
			}
		}
	}
	slices.Sort(changed)
	for _, word := range slices.Compact(changed) {
		if _, err := setWord(tx, record, word, counts[word], true); err != nil {
			return err
		}
	}
	return nil
}
