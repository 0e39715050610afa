package parallel

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/internal/halt"
)

func TestEveryJobRunsOnce(t *testing.T) {
	for _, workers := range []int{0, 1, 3, 200} {
		for _, count := range []int{0, 1, 100} {
			runs := make([]int, count)
			Each(workers, count, func(_, i int) { runs[i]++ })
			err := For(t.Context(), workers, count, func(_ context.Context, _, i int) error {
				runs[i] += 10
				return nil
			})
			if err != nil || !slices.Equal(runs, slices.Repeat([]int{11}, count)) {
				t.Errorf("%d workers: runs %v, error %v", workers, runs, err)
			}
		}
	}
}

func TestAFailureStopsTheOtherJobs(t *testing.T) {
	for name, fail := range map[string]func() error{
		"error": func() error { return io.EOF },
		"halt":  func() error { halt.With(io.EOF); return nil },
	} {
		err := halt.Guard(func() error {
			return For(t.Context(), 3, 1000, func(ctx context.Context, _, i int) error {
				if i == 2 {
					return fail()
				}
				<-ctx.Done()
				return ctx.Err()
			})
		})
		if !errors.Is(err, io.EOF) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestCancellingTheLastJobIsAnError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := For(ctx, 2, 1, func(context.Context, int, int) error { cancel(); return nil })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.HasPrefix(cause, "bug\n") || !strings.Contains(cause, "parallel_test.go") {
			t.Errorf("recovered %s", cause)
		}
	}()
	Run(2, func(worker int) {
		if worker == 1 {
			panic("bug")
		}
	})
}
