// Package memory counts what storage keeps in memory against the one budget of
// a database.
//
// Each cache has a Share: it may grow while the budget has room and the cache
// stays within its fraction of it. So no cache can crowd out the others, and
// all of them give way when a statement needs the room.
package memory

import "sync/atomic"

// Budget is an allowance of memory. Its methods are safe for concurrent use,
// and must not call back into storage.
type Budget interface {
	// Allows reports whether the whole budget is at least that large.
	Allows(bytes int64) bool
	// Try takes bytes if they are free.
	Try(bytes int64) bool
	// Force takes bytes that cannot be done without, even if they are not free.
	Force(bytes int64)
	// Release gives bytes back.
	Release(bytes int64)
}

// Fixed is a Budget that nothing else draws on.
type Fixed struct {
	Limit int64
	used  atomic.Int64
}

// Used is how many bytes are taken.
func (f *Fixed) Used() int64 { return f.used.Load() }

// Allows implements Budget.
func (f *Fixed) Allows(bytes int64) bool { return bytes <= f.Limit }

// Force implements Budget.
func (f *Fixed) Force(bytes int64) { f.used.Add(bytes) }

// Release implements Budget.
func (f *Fixed) Release(bytes int64) { f.used.Add(-bytes) }

// Try implements Budget.
func (f *Fixed) Try(bytes int64) bool {
	if f.Allows(f.used.Add(bytes)) {
		return true
	}
	f.Release(bytes)
	return false
}

// Share is one cache's part of a budget. Its cache guards it with a lock.
type Share struct {
	budget Budget
	parts  int64
	held   int64
}

// ShareOf returns a share that may grow to one of that many equal parts of b.
func ShareOf(b Budget, parts int64) Share { return Share{budget: b, parts: parts} }

// Held is how many bytes the share has taken.
func (s *Share) Held() int64 { return s.held }

// Allows reports whether the whole share is at least that large.
func (s *Share) Allows(bytes int64) bool { return s.budget.Allows(s.parts * bytes) }

// Try takes bytes if both the share and the budget have room.
func (s *Share) Try(bytes int64) bool {
	if !s.Allows(s.held+bytes) || !s.budget.Try(bytes) {
		return false
	}
	s.held += bytes
	return true
}

// Set makes the share hold exactly that many bytes, whether or not they fit.
func (s *Share) Set(bytes int64) {
	if bytes > s.held {
		s.budget.Force(bytes - s.held)
	} else if bytes < s.held {
		s.budget.Release(s.held - bytes)
	}
	s.held = bytes
}
