package formats

import (
	"io"
	"sync"

	"github.com/kgdb/kgdb/engine/internal/formats/rows"
)

// readAhead is the number of spare chunks that let decompression go on while a
// parser pauses to grow a table.
const readAhead = 12

// queue shares out a file's chunks. Reading is serial, and in a compressed file
// the slowest step, so a worker reads whenever it can and parses only otherwise.
type queue struct {
	read func(buffer []byte) (rows.Chunk, error)

	mutex   sync.Mutex
	changed sync.Cond
	free    [][]byte
	ready   []rows.Chunk
	// first is the order of ready[0], and next that of the chunk to be read.
	first, next    int
	reading, ended bool
	// err is the failure in the earliest chunk, so it does not depend on timing.
	err      error
	errOrder int
}

func newQueue(buffers int, read func([]byte) (rows.Chunk, error)) *queue {
	q := &queue{read: read, free: make([][]byte, buffers)}
	q.changed.L = &q.mutex
	return q
}

// chunks yields one worker's share of the chunks, each with its order. It stops
// at the file's end, or where a failure makes the rest pointless.
func (q *queue) chunks(yield func(rows.Chunk, int) bool) {
	for {
		c, order, more := q.take()
		if !more || !yield(c, order) {
			return
		}
		q.mutex.Lock()
		q.free = append(q.free, c.Text)
		q.mutex.Unlock()
	}
}

func (q *queue) take() (c rows.Chunk, order int, more bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for q.err == nil || q.first < q.errOrder {
		switch {
		case !q.reading && !q.ended && len(q.free) > 0:
			q.readOne()
		case len(q.ready) > 0:
			c = q.ready[0]
			q.ready = q.ready[1:]
			q.first++
			return c, q.first - 1, true
		case q.ended:
			return c, 0, false
		default: // Another worker is reading, since there are more buffers than workers.
			q.changed.Wait()
		}
	}
	return c, 0, false
}

// readOne lets go of the mutex while it reads.
func (q *queue) readOne() {
	buffer := q.free[len(q.free)-1]
	q.free = q.free[:len(q.free)-1]
	q.reading = true
	q.mutex.Unlock()
	c, err := q.read(buffer)
	if err != nil && err != io.EOF { //nolint:errorlint // Only a clean end will do.
		q.fail(q.next, err)
	}
	q.mutex.Lock()
	q.reading = false
	if err != nil {
		q.ended = true
	} else {
		q.ready = append(q.ready, c)
		q.next++
	}
	q.changed.Broadcast()
}

// fail records that a chunk could not be read or parsed.
func (q *queue) fail(order int, err error) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.ended = true
	if q.err == nil || order < q.errOrder {
		q.err = err
		q.errOrder = order
	}
}
