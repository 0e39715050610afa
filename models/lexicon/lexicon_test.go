package lexicon

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/internal/ids"
)

func index(names []string) *Lexicon {
	var b Builder
	for n, name := range names {
		b.Add(ids.Node(n), []byte(name))
	}
	return b.Lexicon(len(names))
}

func weightsByName(names []string, found *Namesakes) map[string]float32 {
	weights := map[string]float32{}
	for i, n := range found.Nodes {
		weights[names[n]] = found.Weights[i]
	}
	return weights
}

func TestWords(t *testing.T) {
	for name, same := range map[string]string{
		"Joe_Smith": "joe smith", "joeSmith": "joe smith", "joe joe/SMITH": "joe smith", "Émile-Zola 1840": "émile zola",
		"b52 52": "b52", "02727009": "", "47.47,-120.88": "", strings.Repeat("long ", 60): "",
	} {
		if got := appendHashes(nil, []byte(name)); !slices.Equal(got, appendHashes(nil, []byte(same))) || len(got) != len(strings.Fields(same)) {
			t.Errorf("%q does not have the words %q", name, same)
		}
	}
}

func TestANamesakeWeighsMoreTheMoreItIsAlike(t *testing.T) {
	names := []string{"ada quill", "Quill, Ada", "ada quill foundation", "ben quill", "cal ortiz", "dee ortiz", "7", "7"}
	l := index(names)
	got := weightsByName(names, l.Of(0))
	if got[names[1]] != 1 || got[names[2]] >= 1 || got[names[2]] <= got[names[3]] || got[names[0]]+got[names[4]] > 0 {
		t.Errorf("namesakes of %s: %v", names[0], got)
	}
	if fresh := weightsByName(names, l.OfName("QUILL ada")); fresh[names[0]] != 1 || fresh[names[2]] != got[names[2]] {
		t.Errorf("namesakes of a new name: %v", fresh)
	}
	for _, found := range []*Namesakes{l.Of(6), l.Of(99), l.OfName("nobody"), index(nil).OfName("ada"), (*Lexicon)(nil).Of(0)} {
		if len(found.Nodes) > 0 {
			t.Errorf("namesakes %v, where no word is shared", found.Nodes)
		}
	}
}

func TestTheOrderOfIDsIsNoEvidence(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var names []string
	for i := range 300 {
		names = append(names, fmt.Sprintf("a%d b%d %d", random.IntN(8), random.IntN(30), i))
	}
	reversed := slices.Clone(names)
	slices.Reverse(reversed)
	forth, back := index(names), index(reversed)
	for n := range names {
		want := weightsByName(names, forth.Of(ids.Node(n)))
		if got := weightsByName(reversed, back.Of(ids.Node(len(names)-1-n))); !maps.Equal(got, want) || len(got) == 0 {
			t.Fatalf("%s: %v, and in the other order %v", names[n], want, got)
		}
	}
}
