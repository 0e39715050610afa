package halt

import (
	"errors"
	"io"
	"testing"
)

func TestGuardReturnsTheError(t *testing.T) {
	for _, c := range []struct{ halted, returned error }{{halted: io.EOF}, {returned: io.EOF}} {
		err := Guard(func() error {
			On(c.halted)
			return c.returned
		})
		if !errors.Is(err, io.EOF) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestOtherPanicsGoOn(t *testing.T) {
	defer func() {
		if cause, _ := recover().(error); !errors.Is(cause, io.EOF) {
			t.Errorf("recovered %v", cause)
		}
	}()
	t.Errorf("Guard returned %v", Guard(func() error { panic(io.EOF) }))
}
