package pra

import (
	"sync"

	"github.com/kgdb/kgdb/models"
)

// claim reserves memory that is used again and again, so only its peak counts.
// It is safe for concurrent use.
type claim struct {
	mu       sync.Mutex
	reserved int64
}

// cover makes sure that so many bytes are reserved.
func (c *claim) cover(rt models.Runtime, bytes int64) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if bytes <= c.reserved {
		return nil
	}
	more := bytes + bytes/8 - c.reserved
	if err := rt.Reserve(more); err != nil {
		return err
	}
	c.reserved += more
	return nil
}
