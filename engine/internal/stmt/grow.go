package stmt

import (
	"slices"
	"unsafe"
)

// Grow makes room in s for n more items, at the expense of the statement's
// budget. Moving a long slice takes a while, so it can be cancelled.
func Grow[S ~[]T, T any](e *Env, s S, n int) (S, error) {
	const itemsPerCheck = 1 << 16
	if len(s)+n <= cap(s) {
		return s, nil
	}
	size := max(2*cap(s), len(s)+n, 8)
	if err := e.Reserve(int64(size-cap(s)) * int64(unsafe.Sizeof(s[0]))); err != nil {
		return s, err
	}
	grown := make(S, 0, size)
	for part := range slices.Chunk(s, itemsPerCheck) {
		if err := e.Ctx.Err(); err != nil {
			return s, err
		}
		grown = append(grown, part...)
	}
	return grown, nil
}
