package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine"
)

func TestLabelsChangeOnlyTheDisplay(t *testing.T) {
	db, err := engine.Open("", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	setup := []byte("CREATE RELATION name(_, text) LABEL; INSERT name(P1, father), name(P2, trade), name(Q0, smith), name(c0, Ann)")
	for i := range 40 {
		setup = fmt.Appendf(setup, ", P1(c%d, f%[1]d), P2(f%[1]d, Q%d), P2(c%[1]d, Q%[2]d)", i, i%5)
	}
	if _, err := db.Exec(t.Context(), string(setup)+"; CREATE MODEL m USING PRA FOR P2 WITH (depth = 2)"); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]struct{ ids, display string }{
		"FIND ?r, t, label(t) WHERE ?r(Ann, t), t = smith": {"P2|Q0|smith", "trade (P2)|smith (Q0)|smith"},
		"PATH FROM Ann TO smith":                           {"c0|P2|Q0", "Ann (c0)|trade (P2)|smith (Q0)"},
		"SHOW PATHS FOR P2 USING m":                        {"P1/P2|", "father/trade|"},
		"WHY P2(Ann, smith) USING m":                       {"P1(c0, f0), P2(f0, Q0)", "father(Ann, f0), trade(f0, smith)"},
		"FIND t, why WHERE (RANK t WHERE P2(Ann, t) USING m LIMIT 1), why LIKE 'P1/%'": {"Q0|P1/P2", "smith (Q0)|father/trade"},
	} {
		rows, err := db.Query(engine.WithLabels(t.Context()), text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		var ids, display []string
		for rows.Next() {
			for _, v := range rows.Values() {
				ids = append(ids, v.String())
				display = append(display, v.Display())
			}
		}
		if !strings.Contains(strings.Join(ids, "|"), want.ids) || !strings.Contains(strings.Join(display, "|"), want.display) {
			t.Errorf("%s gives %q, shown as %q; want %q", text, ids, display, want)
		}
	}
}
