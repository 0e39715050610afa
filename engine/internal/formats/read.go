package formats

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"golang.org/x/sys/cpu"

	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/parallel"
	"github.com/kgdb/kgdb/internal/phrase"
)

// rowsPerCheck is the number of rows between two looks at the context.
const rowsPerCheck = 4096

// Consumer says where the rows go.
type Consumer struct {
	// Threads bounds the workers. With one, rows arrive in the files' order,
	// except that those with blank nodes come last in theirs.
	Threads int
	// NewSink opens the sink of a chunk. Order rises through the files. A worker
	// has one sink open at a time.
	NewSink func(worker, order int) Sink
	// Progress is called by one worker at a time.
	Progress func(value.Progress)
}

// A parser turns the text of rows into edges or cells. Each worker has its own.
type parser interface {
	parse(r *row) *Fault
}

// row is the row that a worker is at, and what the worker has found so far.
type row struct {
	Row
	text []byte
	// ignored says that the row holds no data.
	ignored bool
	scratch []byte
	// properties backs those of the edges.
	properties []Property
	found      findings
	_          cpu.CacheLinePad // keeps two workers' rows off one cache line
}

func (r *row) reset(at rows.Chunk) {
	r.Line = at.Line
	r.Edges = r.Edges[:0]
	r.Fields = r.Fields[:0]
	r.ID = nil
	r.Cells = nil
	r.text = at.Text
	r.ignored = false
	r.scratch = r.scratch[:0]
	r.properties = r.properties[:0]
}

// join returns a text that lasts as long as the row.
func (r *row) join(prefix, text []byte) []byte {
	start := len(r.scratch)
	r.scratch = append(append(r.scratch, prefix...), text...)
	return r.scratch[start:]
}

// pool reads one file after another.
type pool struct {
	Consumer
	reserve func(int64) error
	// firstOrder is that of the current file's first chunk.
	firstOrder int
	// buffered is the memory in the current file's chunks, and reserved the most that any file's took.
	buffered, reserved int64
	// rows has each worker's, whose buffers serve every file.
	rows []row
}

func newPool(consumer Consumer, reserve func(int64) error) *pool {
	return &pool{Consumer: consumer, reserve: reserve, rows: make([]row, max(consumer.Threads, 1))}
}

type worker struct {
	*pool
	*file
	queue  *queue
	index  int
	parser parser
	row    *row
}

func (p *pool) read(f *file) (findings, error) {
	workers := make([]*worker, len(p.rows))
	if f.source.Exhausted() || f.options.Format == Text { // The head was the whole file.
		workers = workers[:1]
	}
	buffers := len(workers) + 1
	if f.Compressed && len(workers) > 1 {
		buffers += readAhead
	}
	p.buffered = 0
	q := newQueue(buffers, func(buffer []byte) (rows.Chunk, error) { return p.nextChunk(f, buffer) })
	for i := range workers {
		p.rows[i].found = findings{}
		workers[i] = &worker{pool: p, file: f, queue: q, index: i, row: &p.rows[i]}
	}
	parallel.Run(len(workers), func(i int) { workers[i].readChunks() })
	if q.err == nil && f.options.Format.IsRDF() {
		releaseBlanks(workers)
	}
	p.firstOrder += q.next + len(workers)
	found := f.found
	for _, w := range workers {
		found.add(w.row.found)
	}
	found.sort()
	found.files = 1
	return found, q.err
}

// nextChunk reads a chunk into buffer, or gives io.EOF.
func (p *pool) nextChunk(f *file, buffer []byte) (rows.Chunk, error) {
	c, err := f.source.Next(buffer)
	switch {
	case err == io.EOF: //nolint:errorlint // Only a clean end will do.
		return c, err
	case err != nil:
		return c, f.unreadable(err)
	}
	progress := value.Progress{Task: "reading " + f.Name, Done: f.Done(), Total: f.Size, Detail: phrase.Count(max(c.Line-1, 0), "line")}
	if format := f.options.Format; format == Parquet || format == XLSX { // which are not read from start to end
		progress.Total = 0
	}
	p.Progress(progress)
	p.buffered += int64(cap(c.Text) - cap(buffer))
	more := max(p.buffered-p.reserved, 0)
	p.reserved += more
	return c, p.reserve(more)
}

// readChunks makes the parser on the worker's own goroutine, so that its memory does
// not share cache lines with that of another (false sharing).
func (w *worker) readChunks() {
	w.parser = w.newParser()
	for c, order := range w.queue.chunks {
		w.fill(order, func(sink Sink) error { return w.parseChunk(c, sink) })
	}
}

// fill opens a sink for feed, closes it, and records a failure of either.
func (w *worker) fill(order int, feed func(Sink) error) {
	sink := w.NewSink(w.index, w.firstOrder+order)
	err := feed(sink)
	if err = cmp.Or(err, sink.Close()); err != nil {
		w.queue.fail(order, err)
	}
}

func (w *worker) parseChunk(c rows.Chunk, sink Sink) error {
	r, rest := w.row, &c
	_, isText := w.syntax.(rows.Dialect)
	for count := 0; len(rest.Text) > 0; count++ {
		r.reset(w.syntax.Cut(rest))
		if count%rowsPerCheck == 0 && w.ctx.Err() != nil {
			return w.ctx.Err()
		}
		if isText && len(bytes.TrimSpace(r.text)) == 0 {
			continue
		}
		if err := w.deliver(w.parser.parse(r), sink); err != nil {
			return err
		}
	}
	if rdf, holds := w.parser.(*rdfParser); holds {
		return w.pool.reserve(rdf.blanks.unreserved())
	}
	return nil
}

// deliver passes on the row just parsed, or deals with its fault.
func (w *worker) deliver(fault *Fault, sink Sink) error {
	r := w.row
	if r.ignored {
		return nil
	}
	r.found.rows++
	switch {
	case fault != nil:
		return w.refuse(fault)
	case len(r.Edges) == 0 && r.ID == nil && r.Cells == nil:
		return nil
	case len(r.Edges) > 0 && r.Edges[0].Weight < w.options.MinWeight:
		r.found.light++
		return nil
	}
	err := sink.Add(&r.Row)
	if err == nil {
		return nil
	}
	if fault, isFault := errors.AsType[*Fault](err); isFault {
		return w.refuse(fault)
	}
	return err
}

func (w *worker) refuse(shared *Fault) error {
	found, fault := &w.row.found, *shared
	fault.Row = rows.Chunk{Text: w.row.text, Line: w.row.Line}
	if w.options.SkipErrors && !fault.Fatal {
		if found.bad++; len(found.faults) < mostShown {
			found.faults = append(found.faults, w.describe(&fault))
		}
		return nil
	}
	if fault.Fix == nil && !fault.Fatal {
		return w.describe(fault.WithFix("to go on without the bad rows", rows.Clause{Name: "on_error", Value: "skip"}))
	}
	return w.describe(&fault)
}
