package triples

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/storage/internal/kv"
	"github.com/kgdb/kgdb/storage/internal/memory"
	"github.com/kgdb/kgdb/storage/internal/pager"
)

func compareTriples(a, b Triple) int {
	return cmp.Or(cmp.Compare(a.Run, b.Run), cmp.Compare(a.Last, b.Last))
}

func TestEditsAgainstASortedList(t *testing.T) {
	var tx kv.Tx // never commits, and so needs no file
	tx.Begin(kv.Open(nil, kv.Checkpoint{Roots: make([]pager.Ref, 1)}, &memory.Fixed{}))
	tx.StartWriting()
	editor := NewEditor(tx.Tree(0))
	random := rand.New(rand.NewPCG(1, 4))
	var want []Triple
	for round := range 600 {
		var edits []Triple
		for range 1 + random.IntN(1<<random.IntN(11)) {
			weight := []float64{0, 0, 1, 1, 1, 1, 2, 0.5}[random.IntN(4<<(round/200%2))]
			edits = append(edits, New(random.Uint32N(40)<<random.IntN(2)<<20, random.Uint32N(4), random.Uint32N(30), weight))
		}
		slices.SortFunc(edits, compareTriples)
		set := editor.Set
		if round%2 == 0 {
			set = editor.SetOne
		}
		for _, edit := range slices.CompactFunc(edits, Triple.Is) {
			var wantSite Site
			want, wantSite = applyEdit(want, edit)
			site := set(edit)
			if wantSite.Spans = site.Spans; site != wantSite {
				t.Fatalf("setting %v found %v, want %v", edit, site, wantSite)
			}
		}
		editor.Close()

		from, _ := slices.BinarySearchFunc(want, edits[0], compareTriples)
		var s Scanner
		var found []Triple
		for s.Seek(tx.Tree(0), edits[0]); s.Run != NoRun; s.Next() {
			found = append(found, s.Triple)
		}
		if !slices.Equal(found, want[from:]) {
			t.Fatalf("round %d: a scan gives %d triples, want %d", round, len(found), len(want)-from)
		}
	}
}

func applyEdit(list []Triple, edit Triple) ([]Triple, Site) {
	var site Site
	at, stored := slices.BinarySearchFunc(list, edit, compareTriples)
	if stored {
		site.Was = list[at].Weight
		list = slices.Delete(list, at, at+1)
	}
	if stored == (edit.Weight == 0) {
		site.Before, site.After = NoRun, NoRun
		if at > 0 {
			site.Before = list[at-1].Run
		}
		if at < len(list) {
			site.After = list[at].Run
		}
	}
	if edit.Weight != 0 {
		list = slices.Insert(list, at, edit)
	}
	return list, site
}
