package halt

import (
	"errors"
	"io"
	"testing"
)

func TestGuardReturnsTheError(t *testing.T) {
	for name, fn := range map[string]func() error{
		"halted":   func() error { On(io.EOF); return nil },
		"returned": func() error { On(nil); return io.EOF },
	} {
		if err := Guard(fn); !errors.Is(err, io.EOF) {
			t.Errorf("%s: got %v", name, err)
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
