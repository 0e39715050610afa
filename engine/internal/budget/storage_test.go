package budget

import (
	"errors"
	"testing"

	"github.com/kgdb/kgdb/engine/internal/value"
)

func TestStorageGivesWayFirstButForWhatItMustKeep(t *testing.T) {
	b := New(100)
	storage := Storage{b}
	var model Soft[int]
	model.Set(b, new(1), 40)
	storage.Force(10)
	if !storage.Try(50) || storage.Try(1) {
		t.Fatal("storage should get exactly what is free")
	}
	cached := int64(50)
	storage.ShedWith(func() {
		storage.Release(cached)
		cached = 0
	})
	statement := Claim{Budget: b}
	if err := statement.Reserve(50); err != nil || model.Get(b) == nil {
		t.Fatalf("only storage should have made room: %v", err)
	}
	if err := statement.Reserve(41); !errors.Is(err, value.ErrLimit) {
		t.Errorf("the forced bytes do not count: %v", err)
	}
}
