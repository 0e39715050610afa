package triples

import "github.com/kgdb/kgdb/storage/internal/kv"

// Editor changes a set in ascending order, and rewrites each chunk that it
// touches once. For every triple call Set, or Take and then Put. Call Close at
// the end, after which the editor may start again anywhere.
type Editor struct {
	set kv.Tree

	isOpen bool
	stored Triple   // the open chunk's key; its Run is NoRun once that key is dealt with
	limit  Triple   // the next chunk's key
	old    []Triple // the open chunk; old[:passed] has been dealt with
	passed int
	packer // its out replaces old[:passed]
	edited bool
	// runBefore is that of the triple before the open chunk, if it has been looked up.
	runBefore   uint64
	knowsBefore bool
}

// NewEditor returns an editor of a set.
func NewEditor(set kv.Tree) Editor { return Editor{set: set} }

// IsOpenAt reports whether t falls in the chunk that is being rewritten.
func (e *Editor) IsOpenAt(t Triple) bool { return e.isOpen && t.Below(e.limit) }

// Take returns the weight stored for t's ids, or 0.
func (e *Editor) Take(t Triple) float64 {
	if !e.IsOpenAt(t) {
		e.Close()
		e.open(t)
	}
	from := e.passed
	for e.passed < len(e.old) && e.old[e.passed].Below(t) {
		e.passed++
	}
	if e.passed > from {
		e.out = append(e.out, e.old[from:e.passed]...)
	}
	if e.passed < len(e.old) && e.old[e.passed].Is(t) {
		e.passed++
		return e.old[e.passed-1].Weight
	}
	return 0
}

// Put stores t in place of what Take found, which had the weight was. The weight 0 deletes.
func (e *Editor) Put(t Triple, was float64) {
	e.edited = e.edited || t.Weight != was
	if t.Weight == 0 {
		return
	}
	e.out = append(e.out, t)
	if len(e.out) >= maxPending {
		e.write(keptPending)
	}
}

// Site is what an edit found.
type Site struct {
	// Was is the weight that the triple had, or 0.
	Was float64
	// Before and After are the runs of the triples on either side, or NoRun. They
	// are set only if the edit added or deleted the triple.
	Before, After uint64
	// Spans is false only if the run had at most MostInChunk triples, all in one chunk.
	Spans bool
}

// SharesRun reports whether another triple has t's first two ids.
func (s Site) SharesRun(t Triple) bool { return s.Before == t.Run || s.After == t.Run }

// SharesFirst reports whether another triple has t's first id.
func (s Site) SharesFirst(t Triple) bool {
	return uint32(s.Before>>32) == t.First() || uint32(s.After>>32) == t.First()
}

// Set is Take and Put.
func (e *Editor) Set(t Triple) Site {
	at := Site{Was: e.Take(t)}
	at.Spans = e.limit.Run == t.Run || len(e.old) > 0 && e.old[0].Run == t.Run
	if Growth(at.Was, t.Weight) != 0 {
		at.Before, at.After = e.around(t)
	}
	e.Put(t, at.Was)
	return at
}

// SetOne is Set and Close.
func (e *Editor) SetOne(t Triple) Site {
	at, done := e.insertInPlace(t)
	if !done {
		at = e.Set(t)
		e.Close()
	}
	return at
}

// insertInPlace adds a triple to a chunk by changing only the bytes that
// concern it and the next. It leaves every other case to Set.
func (e *Editor) insertInPlace(t Triple) (at Site, done bool) {
	key := t.Key()
	c := e.set.Floor(key[:])
	if t.Weight == 0 || !c.Valid() {
		return at, false
	}
	var r chunkReader
	r.open(c.Key(), c.Value())
	startsInRun := r.Run == t.Run
	var before Triple
	var from int // where before's bytes end
	for more := true; more && r.Below(t); more = r.advance() {
		before = r.Triple
		from = r.at
	}
	if r.Is(t) || from == 0 || len(r.data) > maxChunkSize || t.Weight != 1 && !r.weighted {
		return Site{Was: t.Weight}, r.Triple == t
	}
	e.buffer = r.appendNext(e.buffer[:0], before, t)
	at = Site{Before: before.Run, After: r.Run}
	to := r.at
	if from < to {
		e.buffer = r.appendNext(e.buffer, t, r.Triple)
		for r.Run == t.Run && r.advance() {
			continue
		}
		at.Spans = startsInRun || r.Run == t.Run
	} else {
		at.After = nextKey(c).Run
		at.Spans = startsInRun || at.After == t.Run
	}
	c.Splice(from, to, e.buffer)
	return at, true
}

// nextKey returns the first triple of the chunk after c's.
func nextKey(c kv.Cursor) Triple {
	c.Next()
	if !c.Valid() {
		return Triple{Run: NoRun}
	}
	return FromKey(c.Key())
}

// around returns the runs of the triples on either side of the one just taken, or NoRun.
func (e *Editor) around(t Triple) (before, after uint64) {
	after = e.limit.Run
	if e.passed < len(e.old) {
		after = e.old[e.passed].Run
	}
	if len(e.out) > 0 {
		return e.out[len(e.out)-1].Run, after
	}
	if !e.knowsBefore {
		if e.stored.Below(t) {
			t = e.stored
		}
		e.runBefore = e.runBeforeChunk(t)
		e.knowsBefore = true
	}
	return e.runBefore, after
}

func (e *Editor) runBeforeChunk(first Triple) uint64 {
	key := first.Key()
	c := e.set.Seek(key[:])
	if !c.Previous() {
		return NoRun
	}
	var r chunkReader
	r.open(c.Key(), c.Value())
	for r.advance() {
		continue
	}
	return r.Run
}

func (e *Editor) open(at Triple) {
	e.isOpen = true
	e.edited = false
	e.knowsBefore = false
	e.old = e.old[:0]
	e.passed = 0
	e.out = e.out[:0]
	e.stored = Triple{Run: NoRun}
	e.limit = Triple{Run: NoRun}

	key := at.Key()
	if c := e.set.Floor(key[:]); c.Valid() {
		e.old = appendTriples(e.old, c.Key(), c.Value())
		e.stored = e.old[0]
		e.limit = nextKey(c)
	}
}

// Close stores what is left of the open chunk.
func (e *Editor) Close() {
	if e.isOpen && e.edited {
		e.out = append(e.out, e.old[e.passed:]...)
		e.write(0)
	}
	e.isOpen = false
}

// write stores chunks from the front of out until no more than keep triples are left.
func (e *Editor) write(keep int) {
	if e.stored.Run != NoRun && (len(e.out) == 0 || !e.out[0].Is(e.stored)) {
		key := e.stored.Key()
		e.set.Delete(key[:])
	}
	e.stored.Run = NoRun
	e.pack(keep, func(key Key, value []byte) { e.set.Put(key[:], value) })
}
