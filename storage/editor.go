package storage

import "slices"

// editor changes the triples of a table in ascending order, rewriting each
// chunk that it touches once. For every key, call take and then put, and close
// at the end.
type editor struct {
	tx    *Tx
	table table

	isOpen  bool
	stored  triple   // the open chunk's key; its run is noRun once that key is dealt with
	limit   triple   // the next chunk's key
	old     []triple // the open chunk; old[:passed] has been dealt with
	passed  int
	chunker // its out replaces old[:passed]
	edited  bool
	// runBefore is that of the triple before the open chunk, if it has been looked up.
	runBefore   uint64
	knowsBefore bool
}

// take returns the weight stored for key, or 0.
func (e *editor) take(key triple) float64 {
	if !e.isOpen || !key.below(e.limit) {
		e.close()
		e.open(key)
	}
	from := e.passed
	for e.passed < len(e.old) && e.old[e.passed].below(key) {
		e.passed++
	}
	if e.passed > from {
		e.out = append(e.out, e.old[from:e.passed]...)
	}
	if e.passed < len(e.old) && e.old[e.passed].is(key) {
		e.passed++
		return e.old[e.passed-1].weight
	}
	return 0
}

// put stores t in place of what take found, which had the weight was. A weight of 0 deletes.
func (e *editor) put(t triple, was float64) {
	e.edited = e.edited || t.weight != was
	if t.weight == 0 {
		return
	}
	if e.out = append(e.out, t); len(e.out) >= spillAt {
		e.write(spillTo)
	}
}

// site is what an edit found: the weight stored under its key, and if it added
// or deleted a triple, the runs of those on either side, or noRun.
type site struct {
	was           float64
	before, after uint64
}

// set is take and put.
func (e *editor) set(t triple) site {
	at := site{was: e.take(t)}
	if present(at.was) != present(t.weight) {
		at.before, at.after = e.around(t)
	}
	e.put(t, at.was)
	return at
}

// setOne is set and close.
func (e *editor) setOne(t triple) site {
	at, done := e.insertInPlace(t)
	if !done {
		at = e.set(t)
		e.close()
	}
	return at
}

// insertInPlace adds a triple to a chunk by changing only the bytes that
// concern it and the next. It leaves every other case to set.
func (e *editor) insertInPlace(t triple) (at site, done bool) {
	key := t.key()
	c := e.tx.floor(e.table, key[:])
	if t.weight == 0 || !c.valid() {
		return at, false
	}
	var r chunkReader
	r.open(c.key(), c.value())
	first, before, from := r.triple, r.triple, 0
	for more := true; more && r.below(t); more = r.advance() {
		before, from = r.triple, r.at
	}
	if r.is(t) || from == 0 || len(r.data) > maxChunkSize || t.weight != 1 && !r.weighted {
		return site{was: t.weight}, r.triple == t
	}
	e.buffer = r.appendNext(e.buffer[:0], before, t)
	at = site{before: before.run, after: r.run}
	if from < r.at {
		e.buffer = r.appendNext(e.buffer, t, r.triple)
	} else {
		at.after = c.nextKey().run
	}
	key = first.key()
	if b := e.tx.findOwn(e.table, probeFor(key[:])); !b.splice(c.at, from, r.at, e.buffer) {
		e.buffer = append(slices.Insert(e.buffer, 0, r.data[:from]...), r.data[r.at:]...)
		e.tx.put(e.table, key[:], e.buffer)
	}
	return at, true
}

// nextKey returns the first triple of the chunk after c's.
func (c cursor) nextKey() triple {
	if c.next(); !c.valid() {
		return triple{run: noRun}
	}
	return tripleOf(c.key())
}

// around returns the runs of the triples on either side of the key just taken, or noRun.
func (e *editor) around(key triple) (before, after uint64) {
	after = e.limit.run
	if e.passed < len(e.old) {
		after = e.old[e.passed].run
	}
	if len(e.out) > 0 {
		return e.out[len(e.out)-1].run, after
	}
	if !e.knowsBefore {
		if e.stored.below(key) {
			key = e.stored
		}
		e.runBefore, e.knowsBefore = e.runBeforeChunk(key), true
	}
	return e.runBefore, after
}

func (e *editor) runBeforeChunk(first triple) uint64 {
	key := first.key()
	c := e.tx.seek(e.table, key[:])
	if !c.previous() {
		return noRun
	}
	var r chunkReader
	r.open(c.key(), c.value())
	for r.advance() {
		continue
	}
	return r.run
}

func (e *editor) open(at triple) {
	key := at.key()
	c := e.tx.floor(e.table, key[:])
	e.isOpen, e.edited, e.knowsBefore, e.old, e.passed, e.out = true, false, false, e.old[:0], 0, e.out[:0]
	e.stored, e.limit = triple{run: noRun}, triple{run: noRun}
	if !c.valid() {
		return
	}
	e.old = appendTriples(e.old, c.key(), c.value())
	e.stored, e.limit = e.old[0], c.nextKey()
}

func (e *editor) close() {
	if e.isOpen && e.edited {
		e.out = append(e.out, e.old[e.passed:]...)
		e.write(0)
	}
	e.isOpen = false
}

// write stores chunks from the front of out until no more than keep triples are left.
func (e *editor) write(keep int) {
	if e.stored.run != noRun && (len(e.out) == 0 || !e.out[0].is(e.stored)) {
		key := e.stored.key()
		e.tx.remove(e.table, key[:])
	}
	e.stored.run = noRun
	e.spill(keep, func(key tripleKey, value []byte) { e.tx.put(e.table, key[:], value) })
}
