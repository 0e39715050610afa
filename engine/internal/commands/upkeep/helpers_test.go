package upkeep_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/engine"
)

var (
	kills   = flag.Int("kills", 30, "how many writers TestKills kills")
	damaged = flag.Int("damaged", 150, "how many files TestDamagedFiles damages")
	seed    = flag.Uint64("seed", 1, "the seed of both")
	victim  = flag.Int("victim", -1, "internal to TestKills: write to the file in the argument from this step on")
)

func TestMain(m *testing.M) {
	if flag.Parse(); *victim >= 0 {
		fmt.Println(writeUntilKilled(flag.Arg(0), *victim))
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// trials shrinks a count under -short.
func trials(count int) int {
	if testing.Short() {
		return count / 5
	}
	return count
}

// ask returns the first columns of a statement's rows, sorted.
func ask(ctx context.Context, db *engine.DB, statement string, columns int) (lines []string, err error) {
	rows, err := db.Query(ctx, statement)
	if err != nil {
		return nil, err
	}
	for rows.Next() {
		values := rows.Values()
		lines = append(lines, fmt.Sprint(values[:min(columns, len(values))]))
	}
	slices.Sort(lines)
	return lines, rows.Err()
}
