package engine_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine"
)

// shop is a database of people who mostly buy what their group buys, with a model
// m of that. The relation candidate holds the pairs, about two for each person.
type shop struct {
	*engine.DB
	people []string
	pairs  [][2]string
}

func openShop(t testing.TB, people, threads int) shop {
	const groupSize = 10
	random := rand.New(rand.NewPCG(1, 2))
	dir := t.TempDir()
	s := shop{DB: open(t, &engine.Options{Threads: threads, Files: engine.Files{Dir: dir}})}
	item := func(group int) string { return fmt.Sprint("item:i", (group*groupSize+random.IntN(2*groupSize))%people) }
	var edges, pairs strings.Builder
	for i := range people {
		person, group := fmt.Sprint("person:p", i), i/groupSize
		s.people = append(s.people, person)
		fmt.Fprintf(&edges, "%s\tmember\tgroup:g%d\n", person, group)
		bought := 4
		if i%50 == 0 {
			bought = 60 // more stored answers than RANK hides one by one
		}
		for range bought {
			fmt.Fprintf(&edges, "%s\tbought\t%s\n", person, item(group))
		}
		s.pairs = append(s.pairs, [2]string{person, item(group)}, [2]string{person, item(group + i%3)})
	}
	s.pairs = slices.Compact(s.pairs)
	random.Shuffle(len(s.pairs), func(i, j int) { s.pairs[i], s.pairs[j] = s.pairs[j], s.pairs[i] })
	for _, pair := range s.pairs {
		fmt.Fprintf(&pairs, "%s\tcandidate\t%s\n", pair[0], pair[1])
	}
	must(t, os.WriteFile(filepath.Join(dir, "all.tsv"), []byte(edges.String()+pairs.String()), 0o600))
	run(t, s, "LOAD 'all.tsv'; CREATE MODEL m USING PRA FOR bought WITH (effort = 0.2, ignore = (candidate))")
	return s
}

func BenchmarkRankEachSource(b *testing.B) {
	s := openShop(b, 10_000, 0)
	b.Run("separately", func(b *testing.B) {
		for b.Loop() {
			for _, person := range s.people {
				run(b, s, "RANK t WHERE bought($1, t) USING m LIMIT 3", person)
			}
		}
	})
	b.Run("together", func(b *testing.B) {
		for b.Loop() {
			run(b, s, "FIND s, t, score, known, why WHERE s IS person, (RANK t WHERE bought(s, t) USING m LIMIT 3)")
		}
	})
}

func BenchmarkScorePairs(b *testing.B) {
	s := openShop(b, 10_000, 0)
	b.Run("separately", func(b *testing.B) {
		for b.Loop() {
			for _, pair := range s.pairs {
				run(b, s, "SCORE bought($1, $2) USING m", pair[0], pair[1])
			}
		}
	})
	b.Run("together", func(b *testing.B) {
		for b.Loop() {
			run(b, s, "FIND s, t, score, known, why WHERE candidate(s, t), (SCORE bought(s, t) USING m)")
		}
	})
}

// wantSameAsAlone compares a subquery's rows for each person ?s with those of the
// statement alone.
func (s shop) wantSameAsAlone(t *testing.T, columns, statement string) {
	t.Helper()
	var want []string
	for _, person := range s.people {
		for _, row := range run(t, s, strings.ReplaceAll(statement, "?s", person)) {
			want = append(want, person+"\t"+row)
		}
	}
	got := run(t, s, fmt.Sprintf("FIND ?s, %s WHERE ?s IS person, (%s) AS (%[1]s)", columns, statement))
	slices.Sort(got)
	slices.Sort(want)
	if len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("%s gives %d rows alone and %d as a subquery, or different ones", statement, len(want), len(got))
	}
}

func TestASubqueryGivesTheRowsOfItsStatementAlone(t *testing.T) {
	skipIfShort(t)
	s := openShop(t, 300, 3)
	run(t, s, "CREATE MODEL both USING RWR FOR bought, member WITH (trained = false, restart = 0.7)")
	for _, c := range [][2]string{
		{"t, score, known, why", "RANK t WHERE bought(?s, t) USING m LIMIT 3"},
		{"t, score, known, why", "RANK t WHERE bought(?s, t), NOT bought(?s, t) USING m LIMIT 2 OFFSET 1"},
		{"t, o, score, known, why", "RANK t, o WHERE bought(?s, t), bought(o, t), o != ?s USING m LIMIT 5"},
		{"t, score, known, why", "RANK t WHERE bought(?s, t), (FIND t, count(*) AS n WHERE bought(_, t)), ?n > 4 USING m LIMIT 2"},
		{"t, score, known, why", "RANK t WHERE bought(t, {?s}) USING m LIMIT 2"},
		{"r, score, known, why", "RANK ?r WHERE ?r(?s, item:i7) USING both LIMIT 2"},
		{"score, known, why", "SCORE bought(?s, item:i7) USING m"},
		{"f, c, e", "WHY bought(?s, item:i7) USING m LIMIT 2"},
		{"n, p", "WALK FROM ?s VIA bought/^bought LIMIT 3"},
	} {
		s.wantSameAsAlone(t, c[0], c[1])
	}
}

func TestScoreAgreesWithRank(t *testing.T) {
	s := openShop(t, 300, 3)
	rows := run(t, s, "FIND s, t, score, known, why WHERE candidate(s, t), (SCORE bought(s, t) USING m)")
	if len(rows) != len(s.pairs) {
		t.Fatalf("got %d rows for %d pairs", len(rows), len(s.pairs))
	}
	for _, row := range rows {
		cells := strings.SplitN(row, "\t", 3)
		ranked := run(t, s, "RANK t WHERE bought($1, t), t = $2 USING m", cells[0], cells[1])
		ranked = append(ranked, cells[1]+"\t0\tfalse\t") // RANK lists no node without evidence
		wantRows(t, ranked[:1], cells[1]+"\t"+cells[2])
	}
}
