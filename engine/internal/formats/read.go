package formats

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"sync"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/phrase"
)

// Consumer says where a file's edges go, and what reading it may use.
type Consumer struct {
	// Threads bounds the workers. With one, rows arrive in the file's order,
	// except that those with blank nodes come last.
	Threads int
	// NewSink opens the sink of a chunk. Order rises through the file.
	NewSink func(order int) Sink
	// Reserve is asked for memory, from any worker.
	Reserve func(bytes int64) error
	// Progress is called by one worker at a time.
	Progress func(value.Progress)
}

// reading is the state that workers share.
type reading struct {
	*Reader
	Consumer
	queue *queue
}

type worker struct {
	*reading
	index  int
	parser parser
	row    row
}

// Read passes every row to the consumer.
func (r *Reader) Read(consumer Consumer) (Report, error) {
	workers := make([]*worker, max(consumer.Threads, 1))
	if r.chunks.err != nil { // The head was the whole file.
		workers = workers[:1]
	}
	shared := &reading{Reader: r, Consumer: consumer}
	buffers := len(workers) + 1
	if isCompressed := r.meter.bytes < int64(len(r.chunks.rest)); isCompressed && len(workers) > 1 {
		buffers += readAhead
	}
	shared.queue = newQueue(buffers, shared.nextChunk)
	for i := range workers {
		workers[i] = &worker{reading: shared, index: i, parser: r.newParser(), row: row{found: newFindings()}}
	}
	together(workers, (*worker).readChunks)
	if format := r.options.Format; shared.queue.err == nil && (format == NTriples || format == NQuads) {
		releaseBlanks(workers)
	}
	if shared.queue.err != nil {
		return Report{}, shared.queue.err
	}
	found := newFindings()
	for _, w := range workers {
		found.merge(w.row.found)
	}
	return r.report(found), r.checkFieldsMet(found)
}

func together(workers []*worker, work func(*worker)) {
	var group sync.WaitGroup
	for _, w := range workers[1:] {
		group.Go(func() { work(w) })
	}
	work(workers[0])
	group.Wait()
}

func (w *worker) readChunks() {
	for rows, order := range w.queue.chunks {
		w.fill(order, func(sink Sink) error { return w.parseChunk(rows, sink) })
	}
}

// nextChunk reads a chunk into buffer, or gives io.EOF.
func (r *reading) nextChunk(buffer []byte) (chunk, error) {
	rows, err := r.chunks.next(buffer)
	switch {
	case err == io.EOF: //nolint:errorlint // Only a clean end will do.
		return rows, err
	case err != nil:
		return rows, r.unreadable(err)
	}
	r.Progress(value.Progress{Task: "reading " + r.name, Done: r.meter.bytes, Total: r.size, Detail: phrase.Count(rows.line-1, "line")})
	return rows, r.Reserve(int64(cap(rows.text) - cap(buffer)))
}

// fill opens a sink for feed, closes it, and records a failure of either.
func (w *worker) fill(order int, feed func(Sink) error) {
	sink := w.NewSink(order)
	err := feed(sink)
	if err = cmp.Or(err, sink.Close()); err != nil {
		w.queue.fail(order, err)
	}
}

func (w *worker) parseChunk(rows chunk, sink Sink) error {
	r, dialect := &w.row, w.chunks.dialect
	for len(rows.text) > 0 {
		end, _ := dialect.rowEnd(rows.text, true)
		r.reset(bytes.TrimPrefix(rows.text[:end], []byte(ByteOrderMark)), rows.line)
		if dialect.quoted {
			rows.cut(end)
		} else {
			rows.text, rows.line = rows.text[end:], rows.line+1
		}
		if r.line%4096 == 0 && w.ctx.Err() != nil {
			return w.ctx.Err()
		}
		if len(bytes.TrimSpace(r.text)) == 0 {
			continue
		}
		if err := w.deliver(w.parser.parse(r), sink); err != nil {
			return err
		}
	}
	if rdf, holds := w.parser.(*rdfParser); holds {
		return w.Reserve(rdf.blanks.unreserved())
	}
	return nil
}

// deliver passes on the row just parsed, or deals with its fault.
func (w *worker) deliver(fault *Fault, sink Sink) error {
	r := &w.row
	if r.ignored {
		return nil
	}
	r.found.rows++
	switch {
	case fault != nil:
		return w.refuse(fault)
	case len(r.edges) == 0:
		return nil
	case r.edges[0].Weight < w.options.MinWeight:
		r.found.light++
		return nil
	}
	err := sink.Add(r.line, r.edges)
	if err == nil {
		return nil
	}
	if fault, isFault := errors.AsType[*Fault](err); isFault {
		return w.refuse(fault)
	}
	return err
}

func (w *worker) refuse(fault *Fault) error {
	found := &w.row.found
	if !w.options.SkipErrors {
		fault.addHint("to load the other rows, add WITH (on_error = skip)")
		return fault.in(w.name, w.row.chunk)
	}
	if found.bad++; len(found.faults) < mostShown {
		found.faults = append(found.faults, fault.in(w.name, w.row.chunk))
	}
	return nil
}
