package models

import (
	"encoding/binary"
	"errors"
	"math"
)

// ErrMalformed is returned for bytes that are not an encoded model.
var ErrMalformed = errors.New("malformed model")

// Encoder writes a model as bytes, translating its ids.
type Encoder struct {
	data []byte
	ids  *Numbering
}

// Encode returns m's bytes, with its ids translated by ids.
func Encode(m Model, ids *Numbering) []byte {
	e := Encoder{ids: ids}
	m.Encode(&e)
	return e.data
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
func (e *Encoder) Node(n Node) { e.id(uint32(e.ids.Node(n))) }

// Relation writes a relation, which may be NoRelation.
func (e *Encoder) Relation(r Relation) { e.id(uint32(e.ids.Relation(r))) }

// Step writes a step.
func (e *Encoder) Step(s Step) { e.id(uint32(e.ids.Step(s))) }

// Type writes a type.
func (e *Encoder) Type(t Type) { e.id(uint32(e.ids.Type(t))) }

// Path writes a path.
func (e *Encoder) Path(p Path) { EncodeList(e, p, e.Step) }

func (e *Encoder) id(id uint32) { e.data = binary.AppendUvarint(e.data, uint64(id)) }

// Section writes a part that a decoder can set aside and read when it is
// first needed.
func (e *Encoder) Section(write func()) {
	const header = 8
	start := len(e.data)
	e.data = append(e.data, make([]byte, header)...)
	write()
	binary.LittleEndian.PutUint64(e.data[start:], uint64(len(e.data)-start-header))
}

// EncodeList writes a length and then each item, which takes a byte or more.
func EncodeList[T any](e *Encoder, items []T, write func(T)) {
	e.Int(len(items))
	for _, item := range items {
		write(item)
	}
}

// Decoder reads what an Encoder wrote. After the first fault every read gives
// zero and Err reports it, so a caller checks once.
type Decoder struct {
	data   []byte
	ids    *Numbering
	failed bool
}

// NewDecoder reads data, which it keeps, translating ids by ids.
func NewDecoder(data []byte, ids *Numbering) *Decoder { return &Decoder{data: data, ids: ids} }

// Err returns ErrMalformed if a read or a requirement has failed.
func (d *Decoder) Err() error {
	if d.failed {
		return ErrMalformed
	}
	return nil
}

// Require fails the decoder unless ok, and reports whether all is well so far.
func (d *Decoder) Require(ok bool) bool {
	if !ok {
		d.failed, d.data = true, nil
	}
	return !d.failed
}

func (d *Decoder) uvarint(limit uint64) uint64 {
	n, size := binary.Uvarint(d.data)
	if !d.Require(size > 0 && n <= limit) {
		return 0
	}
	d.data = d.data[size:]
	return n
}

func (d *Decoder) take(size uint64) []byte {
	if !d.Require(size <= uint64(len(d.data))) {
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
func (d *Decoder) Len() int { return int(d.uvarint(uint64(len(d.data)))) }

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

// Node reads a node. It is NoNode if the numbering lacks it.
func (d *Decoder) Node() Node { return d.ids.Node(Node(d.uvarint(math.MaxUint32))) }

// Relation reads a relation. It is NoRelation if the numbering lacks it.
func (d *Decoder) Relation() Relation {
	return d.ids.Relation(Relation(d.uvarint(uint64(NoRelation))))
}

// Step reads a step.
func (d *Decoder) Step() Step { return d.ids.Step(Step(d.uvarint(math.MaxUint32))) }

// Type reads a type.
func (d *Decoder) Type() Type { return d.ids.Type(Type(d.uvarint(math.MaxUint32))) }

// Path reads a path.
func (d *Decoder) Path() Path { return DecodeList(d, d.Step) }

// Section sets aside what Encoder.Section wrote. The result is a value, so a
// copy of it reads the section again.
func (d *Decoder) Section() Decoder {
	data := d.take(d.uint64())
	return Decoder{data: data, ids: d.ids, failed: d.failed}
}

// DecodeList reads what EncodeList wrote.
func DecodeList[T any](d *Decoder, read func() T) []T {
	items := make([]T, d.Len())
	for i := range items {
		items[i] = read()
	}
	return items
}
