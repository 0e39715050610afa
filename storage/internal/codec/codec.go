// Package codec writes and reads the fields of stored records. A number whose
// width is given is big-endian, so that keys sort as their numbers do. Any other
// is an unsigned varint.
//
// Records lie behind checksums, but a Decoder still halts with ErrCorrupt where
// one ends too soon.
package codec

import (
	"encoding/binary"
	"math"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage/internal/pager"
)

// Decoder is what is left to read of a record.
type Decoder []byte

// Malformed halts because a record makes no sense.
func Malformed() { Expect(false, "a record is malformed") }

// Expect halts with ErrCorrupt unless something holds that a sound file guarantees.
func Expect(holds bool, problem string) {
	if !holds {
		halt.With(pager.Damaged("%s", problem))
	}
}

// Number reads a varint.
func (d *Decoder) Number() uint64 {
	n, size := binary.Uvarint(*d)
	if size <= 0 {
		Malformed()
	}
	*d = (*d)[size:]
	return n
}

// Bytes reads that many bytes, which are still part of the record.
func (d *Decoder) Bytes(size uint64) []byte {
	if size > uint64(len(*d)) {
		Malformed()
	}
	field := (*d)[:size]
	*d = (*d)[size:]
	return field
}

// Text reads what AppendText wrote.
func (d *Decoder) Text() []byte { return d.Bytes(d.Number()) }

// Uint32 reads four bytes.
func (d *Decoder) Uint32() uint32 { return binary.BigEndian.Uint32(d.Bytes(4)) }

// Uint64 reads eight bytes.
func (d *Decoder) Uint64() uint64 { return binary.BigEndian.Uint64(d.Bytes(8)) }

// Weight reads what AppendWeight wrote.
func (d *Decoder) Weight() float64 {
	if small := d.Bytes(1)[0]; small != 0 {
		return float64(small)
	}
	return math.Float64frombits(d.Uint64())
}

// AppendWeight spends one byte on a small whole number, such as a word's count,
// and nine on any other.
func AppendWeight(dst []byte, weight float64) []byte {
	if small := byte(min(weight, math.MaxUint8)); small != 0 && float64(small) == weight {
		return append(dst, small)
	}
	return binary.BigEndian.AppendUint64(append(dst, 0), math.Float64bits(weight))
}

// AppendNumbers appends varints.
func AppendNumbers(dst []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, n)
	}
	return dst
}

// AppendText appends a text's length and its bytes.
func AppendText[T string | []byte](dst []byte, text T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// Prefix returns the first eight bytes of a key, padded with zeros, as a number.
// Keys whose prefixes differ sort as those do.
func Prefix(key []byte) uint64 {
	if len(key) >= 8 {
		return binary.BigEndian.Uint64(key)
	}
	var prefix uint64
	for i, b := range key {
		prefix |= uint64(b) << ((56 - 8*i) & 63)
	}
	return prefix
}
