package storage

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestBadPropertiesAreRefused(t *testing.T) {
	db := loaded(t, "", []fact{{"a", "r", "b"}})
	ok(t, transact(t, db, true, func(tx *Tx) {
		set := func(source, target NodeID, name, value string) error {
			_, err := tx.SetProperty(source, 0, target, name, value)
			return err
		}
		wantError(t, set(1, 0, "p", "of no edge"), ErrInvalid)
		wantError(t, set(0, 1, "", "without a name"), ErrInvalid)
		wantError(t, set(0, 1, strings.Repeat("p", MaxNameBytes+1), ""), ErrLimit)
		wantError(t, set(0, 1, "p", strings.Repeat("v", MaxTextBytes+1)), ErrLimit)
		if tx.Writes() > 0 {
			t.Error("a refusal has written")
		}
		for i := range MaxPropertyNames {
			ok(t, set(0, 1, fmt.Sprint(i), ""))
		}
		wantError(t, set(0, 1, "one more", ""), ErrLimit)
		tx.DeleteProperty(0, 0, 1, "7")
		ok(t, set(0, 1, "one more", ""))
		must(tx.Check(t.Context(), Limits{}))
	}))
	wantError(t, emptyPart(t).AddProperty("p", nil), ErrInvalid)
}

func TestPropertiesHaveTheirOwnCountOfChanges(t *testing.T) {
	ok(t, transact(t, loaded(t, "", []fact{{"a", "r", "b"}}), true, func(tx *Tx) {
		arrays := got(tx.Adjacency(t.Context(), 0, Forward, Limits{Threads: 2}))
		for _, value := range []string{"1", "1", "2"} {
			got(tx.SetProperty(0, 0, 1, "p", value))
		}
		if r := tx.Relation(0); r.Changes != 1 || r.PropertyChanges != 2 || !tx.Dirty() || tx.CachedAdjacency(0, Forward) != arrays {
			t.Errorf("%d changes of edges and %d of properties", r.Changes, r.PropertyChanges)
		}
	}))
}

func TestAGraphWithoutPropertiesHasNoBlockForThem(t *testing.T) {
	db := loaded(t, "", []fact{{"a", "r", "b"}, {"a", "s", "b"}})
	ok(t, transact(t, db, true, func(tx *Tx) {
		tx.Delete(0, 0, 1)
		must(tx.Declare(t.Context(), 1, Declaration{Symmetric: true}, Limits{}))
	}))
	if root := decodeHead(db.current.store.File().Head()).trees.Roots[propertySpace]; root.ID != 0 {
		t.Errorf("block %d is for properties", root.ID)
	}
}

func TestDeclarationsAndPropertiesSurviveABackup(t *testing.T) {
	db := loaded(t, "", []fact{{"a", "r", "b"}})
	want := Declaration{Label: true, Prose: strings.Repeat("stop words ", 200)}
	ok(t, transact(t, db, true, func(tx *Tx) { must(tx.Declare(t.Context(), 0, want, Limits{})) }))
	ok(t, transact(t, db, true, func(tx *Tx) { got(tx.SetProperty(0, 0, 1, "p", "still in the journal")) }))
	file := got(os.Create(newPath(t)))
	got(db.Backup(t.Context(), file))
	ok(t, file.Close())
	ok(t, transact(t, openAt(t, file.Name(), Options{ReadOnly: true}), false, func(tx *Tx) {
		if value, _ := tx.Property(0, 0, 1, "p"); tx.Relation(0).Declaration != want || value != "still in the journal" {
			t.Errorf("the copy has %+v and %q", tx.Relation(0).Declaration, value)
		}
	}))
}
