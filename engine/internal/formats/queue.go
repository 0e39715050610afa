package formats

import (
	"io"
	"sync"
)

// readAhead is the number of spare chunks that let decompression go on while a
// parser pauses to grow a table.
const readAhead = 12

// queue shares out a file's chunks. Reading is serial, and in a compressed file
// the slowest step, so a worker reads whenever it can and parses only otherwise.
type queue struct {
	read func(buffer []byte) (chunk, error)

	mutex   sync.Mutex
	changed sync.Cond
	free    [][]byte
	ready   []chunk
	// first is the order of ready[0], and next that of the chunk to be read.
	first, next    int
	reading, ended bool
	// err is the failure in the earliest chunk, so it does not depend on timing.
	err      error
	errOrder int
}

func newQueue(buffers int, read func([]byte) (chunk, error)) *queue {
	q := &queue{read: read, free: make([][]byte, buffers)}
	q.changed.L = &q.mutex
	return q
}

// chunks yields one worker's share of the chunks, each with its order. It stops
// at the file's end, or where a failure makes the rest pointless.
func (q *queue) chunks(yield func(chunk, int) bool) {
	for {
		rows, order, more := q.take()
		if !more || !yield(rows, order) {
			return
		}
		q.mutex.Lock()
		q.free = append(q.free, rows.text)
		q.mutex.Unlock()
	}
}

func (q *queue) take() (rows chunk, order int, more bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for q.err == nil || q.first < q.errOrder {
		switch {
		case !q.reading && !q.ended && len(q.free) > 0:
			q.readOne()
		case len(q.ready) > 0:
			rows, q.ready = q.ready[0], q.ready[1:]
			q.first++
			return rows, q.first - 1, true
		case q.ended:
			return rows, 0, false
		default: // Another worker is reading, since there are more buffers than workers.
			q.changed.Wait()
		}
	}
	return rows, 0, false
}

// readOne lets go of the mutex while it reads.
func (q *queue) readOne() {
	buffer := q.free[len(q.free)-1]
	q.free, q.reading = q.free[:len(q.free)-1], true
	q.mutex.Unlock()
	rows, err := q.read(buffer)
	if err != nil && err != io.EOF { //nolint:errorlint // Only a clean end will do.
		q.fail(q.next, err)
	}
	q.mutex.Lock()
	if q.reading, q.ended = false, q.ended || err != nil; err == nil {
		q.ready = append(q.ready, rows)
		q.next++
	}
	q.changed.Broadcast()
}

// fail records that a chunk could not be read or parsed.
func (q *queue) fail(order int, err error) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.ended = true; q.err == nil || order < q.errOrder {
		q.err, q.errOrder = err, order
	}
}
