//go:build amd64 || arm64

package upkeep_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/internal/powerloss"
)

// After a power failure the database and its backup each hold what the
// acknowledged statements left, or what the one under way does.
func TestPowerLoss(t *testing.T) {
	const childDir, acknowledged = "KGDB_TEST_CHILD_DIR", "acknowledged\n"
	one, two := []string{"[a r b]"}, []string{"[a r b]", "[a s c]"}
	three := []string{"[a r b]", "[a r c]", "[c r b]"}
	five := []string{"[a r b]", "[a r c]", "[a t b]", "[b r a]", "[c r b]"}
	steps := []struct {
		statement        string
		database, backup []string
	}{
		{"INSERT r(a, b)", one, nil},
		{"BACKUP TO 'backup'", one, one},
		{"INSERT s(a, c)", two, one},
		{"COMPACT", two, one},
		{"BACKUP TO 'backup' WITH (overwrite = true)", two, two},
		{"DELETE s(a, c)", one, two},
		{"CHECK", one, two},
		// The arcs of these edges wait in the buffer. The new relation makes the second commit write the trees.
		{"INSERT r(a, c), r(c, b)", three, two},
		{"INSERT r(b, a), t(a, b)", five, two},
	}
	if dir := os.Getenv(childDir); dir != "" {
		db, err := engine.Open(filepath.Join(dir, "db"), &engine.Options{Files: engine.Files{Dir: dir}})
		must(t, err)
		for _, step := range steps {
			wantResult(t, db, step.statement, nil)
			fmt.Print(acknowledged)
		}
		must(t, db.Close())
		return
	}
	dir, done := t.TempDir(), 0
	program := exec.Command(os.Args[0], "-test.run=^TestPowerLoss$")
	program.Env = append(os.Environ(), childDir+"="+dir, "GORACE=atexit_sleep_ms=0")
	powerloss.Run(t, program, dir, func(left, printed string) {
		done = strings.Count(printed, acknowledged)
		database, backup := readState(t, filepath.Join(left, "db")), readState(t, filepath.Join(left, "backup"))
		if _, err := os.Stat(filepath.Join(left, "backup")); err == nil && backup == nil {
			t.Fatal("the backup is empty")
		}
		if done == 0 && database == nil && backup == nil {
			return
		}
		for _, step := range steps[max(0, done-1):min(done+1, len(steps))] {
			if slices.Equal(database, step.database) && slices.Equal(backup, step.backup) {
				return
			}
		}
		t.Fatalf("after %d statements the database holds %v and the backup %v", done, database, backup)
	})
	if done != len(steps) {
		t.Errorf("only %d statements ran", done)
	}
}
