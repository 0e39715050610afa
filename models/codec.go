package models

import (
	"encoding/binary"
	"errors"
	"math"
)

// ErrMalformed is returned for bytes that are not an encoded model.
var ErrMalformed = errors.New("malformed model")

// headerSize is that of the number with which an encoded model starts: the
// offset of its head, which runs to the end. Between them lies the bulk.
const headerSize = 8

// Encoder writes a model as bytes, translating its ids.
type Encoder struct {
	data, bulk []byte
	ids        translator
	// prunes is set by EncodePruned, and lacks once the open item has named what ids lacks.
	prunes, lacks bool
}

// translator gives the ids that are written.
type translator interface {
	Node(Node) Node
	Relation(Relation) Relation
	Type(Type) Type
}

// Encode returns m's bytes, with its ids translated by ids.
func Encode(m Model, ids *Numbering) []byte { return (&Encoder{ids: ids}).encode(m) }

func (e *Encoder) encode(m Model) []byte {
	e.bulk = make([]byte, headerSize)
	m.Encode(e)
	binary.LittleEndian.PutUint64(e.bulk, uint64(len(e.bulk)))
	return append(e.bulk, e.data...)
}

// Int writes a count or an index, which must not be negative.
func (e *Encoder) Int(n int) { e.data = binary.AppendUvarint(e.data, uint64(n)) }

// Bool writes a flag.
func (e *Encoder) Bool(b bool) {
	if b {
		e.Int(1)
	} else {
		e.Int(0)
	}
}

// Float32 writes a finite number.
func (e *Encoder) Float32(f float32) {
	e.data = binary.LittleEndian.AppendUint32(e.data, math.Float32bits(f))
}

// Float64 writes a finite number.
func (e *Encoder) Float64(f float64) {
	e.data = binary.LittleEndian.AppendUint64(e.data, math.Float64bits(f))
}

// Bytes writes data that holds no ids.
func (e *Encoder) Bytes(data []byte) {
	e.Int(len(data))
	e.data = append(e.data, data...)
}

// Node writes a node, which may be NoNode.
func (e *Encoder) Node(n Node) {
	n = e.ids.Node(n)
	e.lacks = e.lacks || n == NoNode
	e.id(uint32(n))
}

// Relation writes a relation, which may be NoRelation.
func (e *Encoder) Relation(r Relation) { e.id(uint32(e.relation(r))) }

func (e *Encoder) relation(r Relation) Relation {
	r = e.ids.Relation(r)
	e.lacks = e.lacks || r == NoRelation
	return r
}

// Step writes a step.
func (e *Encoder) Step(s Step) { e.id(uint32(e.relation(s.Relation()).Forward() | s&1)) }

// Type writes a type.
func (e *Encoder) Type(t Type) { e.id(uint32(e.ids.Type(t))) }

// ExactType is Type for an item that would mean something else with Untyped or
// AnyType in place of its type. EncodePruned leaves such an item out. Untyped stays itself.
func (e *Encoder) ExactType(t Type) {
	if t != Untyped {
		t = e.ids.Type(t)
		e.lacks = e.lacks || t == Untyped || t == AnyType
	}
	e.id(uint32(t))
}

// Path writes a path, which is never pruned to a shorter one.
func (e *Encoder) Path(p Path) {
	e.Int(len(p))
	for _, step := range p {
		e.Step(step)
	}
}

func (e *Encoder) id(id uint32) { e.data = binary.AppendUvarint(e.data, uint64(id)) }

// Translate returns the id that Node would write, for use in Bulk.
func (e *Encoder) Translate(n Node) Node { return e.ids.Node(n) }

// Bulk writes data apart from the head of the model, to be read in parts when needed.
func (e *Encoder) Bulk(data []byte) {
	e.Int(len(e.bulk))
	e.Int(len(data))
	e.bulk = append(e.bulk, data...)
}

// Section writes, as bulk, a part that is decoded when it is first needed.
func (e *Encoder) Section(write func()) {
	outer := e.data
	e.data = nil
	write()
	section := e.data
	e.data = outer
	e.Bulk(section)
}

// EncodeList writes a length and then each item, which takes a byte or more.
func EncodeList[T any](e *Encoder, items []T, write func(T)) {
	if e.prunes {
		e.prunedList(len(items), func(i int) { write(items[i]) })
		return
	}
	e.Int(len(items))
	for _, item := range items {
		write(item)
	}
}

// Decoder reads what an Encoder wrote. After the first fault every read gives
// zero and Err reports it, so a caller checks once.
type Decoder struct {
	data []byte
	// unread is a section's data, until the first read.
	unread Bulk
	whole  Bulk
	// bulkEnd is where the last bulk ended. Parts that shared bytes would let a
	// small file decode to any size.
	bulkEnd int
	failed  bool
}

// NewDecoder reads a model in memory, and keeps data.
func NewDecoder(data []byte) *Decoder { return NewBulkDecoder(BulkOf(data)) }

// NewBulkDecoder reads only the head of a model. The decoded model goes on
// reading from whole, and lasts no longer than that does.
func NewBulkDecoder(whole Bulk) *Decoder {
	d := &Decoder{data: whole.Read(0, headerSize), whole: whole}
	if head := d.uint64(); d.Require(head >= headerSize && head <= uint64(whole.Len())) {
		d.data = whole.Read(int(head), whole.Len())
	}
	return d
}

// left returns the number of bytes that have not been read.
func (d *Decoder) left() uint64 {
	if d.unread.Len() > 0 {
		d.data = d.unread.All()
		d.unread = Bulk{}
	}
	return uint64(len(d.data))
}

// Err returns ErrMalformed if a read or a requirement has failed.
func (d *Decoder) Err() error {
	if d.failed {
		return ErrMalformed
	}
	return nil
}

// More reports whether anything is left to read, so that a section can end in an optional part.
func (d *Decoder) More() bool { return d.left() > 0 }

// Require fails the decoder unless ok, and reports whether all is well so far.
func (d *Decoder) Require(ok bool) bool {
	if !ok {
		*d = Decoder{failed: true}
	}
	return !d.failed
}

func (d *Decoder) uvarint(limit uint64) uint64 {
	d.left()
	n, size := binary.Uvarint(d.data)
	if !d.Require(size > 0 && n <= limit) {
		return 0
	}
	d.data = d.data[size:]
	return n
}

func (d *Decoder) take(size uint64) []byte {
	if !d.Require(size <= d.left()) {
		return nil
	}
	taken := d.data[:size]
	d.data = d.data[size:]
	return taken
}

func (d *Decoder) uint64() uint64 {
	if b := d.take(8); b != nil {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

// Int reads a count or an index.
func (d *Decoder) Int() int { return int(d.uvarint(math.MaxInt)) }

// Len reads the length of a list. It is never more than the bytes left, so it
// is safe to allocate.
func (d *Decoder) Len() int { return int(d.uvarint(d.left())) }

// Bool reads a flag.
func (d *Decoder) Bool() bool { return d.uvarint(1) == 1 }

// Float32 reads a finite number.
func (d *Decoder) Float32() float32 {
	if b := d.take(4); b != nil {
		return float32(d.finite(float64(math.Float32frombits(binary.LittleEndian.Uint32(b)))))
	}
	return 0
}

// Float64 reads a finite number.
func (d *Decoder) Float64() float64 { return d.finite(math.Float64frombits(d.uint64())) }

func (d *Decoder) finite(f float64) float64 {
	if !d.Require(f-f == 0) {
		return 0
	}
	return f
}

// Bytes reads what Encoder.Bytes wrote, without copying it.
func (d *Decoder) Bytes() []byte { return d.take(uint64(d.Len())) }

// Node reads a node, which may be NoNode.
func (d *Decoder) Node() Node { return Node(d.uvarint(math.MaxUint32)) }

// Relation reads a relation, which may be NoRelation.
func (d *Decoder) Relation() Relation { return Relation(d.uvarint(uint64(NoRelation))) }

// Step reads a step.
func (d *Decoder) Step() Step { return Step(d.uvarint(math.MaxUint32)) }

// Type reads a type.
func (d *Decoder) Type() Type { return Type(d.uvarint(math.MaxUint32)) }

// Path reads a path.
func (d *Decoder) Path() Path { return DecodeList(d, d.Step) }

// Bulk passes over what Encoder.Bulk wrote.
func (d *Decoder) Bulk() Bulk {
	start := d.Int()
	size := d.Int()
	if !d.Require(start >= d.bulkEnd && size <= d.whole.size-start) {
		return Bulk{}
	}
	d.bulkEnd = start + size
	return Bulk{d.whole.read, d.whole.start + start, size}
}

// Section sets aside what Encoder.Section wrote. The result is a value, so a
// copy of it reads the section again.
func (d *Decoder) Section() Decoder {
	unread := d.Bulk()
	return Decoder{unread: unread, whole: d.whole, failed: d.failed}
}

// DecodeList reads what EncodeList wrote.
func DecodeList[T any](d *Decoder, read func() T) []T {
	items := make([]T, d.Len())
	for i := range items {
		items[i] = read()
	}
	return items
}

// Bulk is bytes that a decoder has passed over. They may still be in the file,
// so that a question about a large model reads only the parts that it needs.
type Bulk struct {
	read        func(offset, size int) []byte
	start, size int
}

// BulkOf returns bytes that are in memory.
func BulkOf(data []byte) Bulk {
	return LazyBulk(len(data), func(offset, size int) []byte { return data[offset : offset+size : offset+size] })
}

// LazyBulk returns so many bytes, which read fetches in parts.
func LazyBulk(size int, read func(offset, size int) []byte) Bulk { return Bulk{read: read, size: size} }

// Len is the number of bytes.
func (b Bulk) Len() int { return b.size }

// Read returns up to size bytes from offset on. Do not modify them.
func (b Bulk) Read(offset, size int) []byte {
	if offset < 0 || offset >= b.size {
		return nil
	}
	return b.read(b.start+offset, min(size, b.size-offset))
}

// All returns all the bytes. Do not modify them.
func (b Bulk) All() []byte { return b.Read(0, b.size) }
