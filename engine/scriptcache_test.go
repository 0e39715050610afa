package engine

import (
	"fmt"
	"testing"

	"github.com/kgdb/kgdb/engine/internal/budget"
)

func TestParsedScriptsKeepToTheBudget(t *testing.T) {
	const limit = 1 << 20
	db, err := Open("", &Options{MemoryLimit: limit})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var text string
	for i := range 100 {
		text = fmt.Sprintf("FIND t WHERE knows(person%d, t)", i)
		if _, err := db.Prepare(t.Context(), text); err != nil {
			t.Fatal(err)
		}
	}
	if held := db.scripts.claim.Held(); held == 0 || held > limit/scriptParts || db.scripts.get(text) == nil {
		t.Errorf("the cache holds %d bytes, and should hold the latest text within its share", held)
	}
	statement := budget.Claim{Budget: db.shared.Budget}
	if err := statement.Reserve(limit - limit/scriptParts/2); err != nil || db.scripts.claim.Held() != 0 {
		t.Errorf("the cache did not give way to a statement: %v", err)
	}
}
