package budget

import (
	"errors"
	"math"
	"testing"

	"github.com/kgdb/kgdb/engine/internal/value"
)

func TestClaimsShareTheLimit(t *testing.T) {
	b := New(100)
	first, second := Claim{Budget: b}, Claim{Budget: b}
	if err := first.Reserve(60); err != nil {
		t.Fatal(err)
	}
	for _, bytes := range []int64{41, math.MaxInt64, -1} {
		if err := second.Reserve(bytes); !errors.Is(err, value.ErrLimit) {
			t.Errorf("Reserve(%d) = %v, want ErrLimit", bytes, err)
		}
	}
	first.Release(20)
	if !second.Try(60) || second.Try(1) {
		t.Error("exactly 60 bytes should be free")
	}
}

func TestTheLeastRecentlyUsedCacheGivesWay(t *testing.T) {
	b := New(100)
	var first, second, third Soft[int]
	first.Set(b, new(1), 40)
	second.Set(b, new(2), 40)
	first.Get(b)
	third.Set(b, new(3), 40)
	if second.Get(b) != nil || first.Get(b) == nil || third.Get(b) == nil {
		t.Fatal("only the second should have been evicted")
	}
	statement := Claim{Budget: b}
	if err := statement.Reserve(50); err != nil || first.Get(b) != nil || third.Get(b) == nil {
		t.Fatalf("only the first should have made room for a statement: %v", err)
	}
	third.Clear(b)
	if !statement.Try(50) {
		t.Error("a cleared value still counts")
	}
}

func TestALoadStarvesQueriesOnlyUnderAGivenLimit(t *testing.T) {
	for limit, shared := range map[int64]bool{0: false, defaultFloor: true} {
		b := New(limit)
		load, query := Claim{Budget: b.Loads}, Claim{Budget: b}
		if !load.Try(b.Loads.limit()) || query.Try(1) == shared {
			t.Errorf("with the limit %d, want the budget shared: %v", limit, shared)
		}
	}
}
