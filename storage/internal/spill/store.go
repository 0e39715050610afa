package spill

import (
	"bytes"

	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/pager"
)

// Store keeps blocks that are given up together. It is safe for concurrent use.
type Store struct {
	space *Space
	file  *File
	held  int // guarded by space.mu
}

// Block is some bytes in a store. The zero Block is empty.
type Block struct {
	held   []byte // nil if they are in the file
	offset int64
	size   int
	sum    uint32
}

// Len is the number of bytes.
func (b Block) Len() int { return b.size }

// Put copies data into the store.
func (s *Store) Put(data []byte) Block {
	if s.space.hold(s, len(data)) {
		s.space.Use(len(data))
		return Block{held: bytes.Clone(data), size: len(data)}
	}
	b := Block{offset: s.file.Extend(len(data)), size: len(data), sum: pager.Checksum(data)}
	s.file.Write(data, b.offset)
	return b
}

// Get returns the bytes of a block, which must not be modified. They may be in
// *buffer, which it grows as need be.
func (s *Store) Get(b Block, buffer *[]byte) codec.Decoder {
	if b.held != nil || b.size == 0 {
		return b.held
	}
	if cap(*buffer) < b.size {
		size := b.size + b.size/8 // blocks differ a little
		s.space.Need(size - cap(*buffer))
		*buffer = make([]byte, size)
	}
	data := (*buffer)[:b.size]
	s.file.Read(data, b.offset)
	s.file.Verify(data, b.sum)
	return data
}

// Close gives up all blocks. It may be called again.
func (s *Store) Close() {
	s.file.Close()
	s.space.mu.Lock()
	defer s.space.mu.Unlock()
	s.space.held -= s.held
	s.held = 0
}

// Writer cuts a sequence of records into blocks. Append a record to Buffer, and
// then call EndRecord.
type Writer struct {
	Buffer []byte

	store     *Store
	blockSize int
	blocks    []Block
}

// NewWriter starts a sequence in the store.
func (s *Store) NewWriter() *Writer { return &Writer{store: s, blockSize: s.space.BlockSize()} }

// EndRecord says that a block may end here.
func (w *Writer) EndRecord() {
	if len(w.Buffer) >= w.blockSize {
		w.flush()
	}
}

func (w *Writer) flush() {
	w.blocks = append(w.blocks, w.store.Put(w.Buffer))
	w.Buffer = w.Buffer[:0]
	if cap(w.Buffer) > 4*w.blockSize { // after a long record
		w.Buffer = nil
	}
}

// Finish ends the sequence and returns a reader of it.
func (w *Writer) Finish() *Reader {
	if len(w.Buffer) > 0 {
		w.flush()
	}
	r := &Reader{store: w.store, blocks: w.blocks}
	*w = Writer{}
	return r
}

// Reader reads a sequence of records once. While More reports true, decode a
// record from Rest. It is valid until the next call.
type Reader struct {
	Rest codec.Decoder

	store  *Store
	blocks []Block
	buffer []byte
}

// More reports whether Rest has a record, and reads the next block if need be.
func (r *Reader) More() bool { return len(r.Rest) > 0 || r.nextBlock() }

func (r *Reader) nextBlock() bool {
	if len(r.blocks) == 0 {
		*r = Reader{}
		return false
	}
	r.Rest = r.store.Get(r.blocks[0], &r.buffer)
	r.blocks[0] = Block{} // lets go of its memory
	r.blocks = r.blocks[1:]
	return true
}
