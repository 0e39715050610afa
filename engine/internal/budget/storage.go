package budget

// Storage is the budget as storage's caches draw on it. They take only what is
// free, and are the first to give way, since a block is cheaper to read again
// than a model is to build.
type Storage struct{ *Budget }

// ShedWith names the function that empties storage's caches, and others that are as quick to fill again.
func (s Storage) ShedWith(shed func()) {
	s.cached.Lock()
	defer s.cached.Unlock()
	s.cached.shedStorage = shed
}

// Try takes bytes if they fit without evicting anything.
func (s Storage) Try(bytes int64) bool { return s.take(bytes) }

// Force takes bytes even if they do not fit. Other claims then fail sooner.
func (s Storage) Force(bytes int64) { s.used.Add(bytes) }

// Release gives bytes back.
func (s Storage) Release(bytes int64) { s.used.Add(-bytes) }
