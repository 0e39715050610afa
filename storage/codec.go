package storage

import (
	"encoding/binary"
	"math"
)

// decoder reads the fields of a record, and fails where the record ends too soon.
type decoder []byte

func malformed() { fail(damaged("a record is malformed")) }

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(*d)
	if size <= 0 {
		malformed()
	}
	*d = (*d)[size:]
	return n
}

func (d *decoder) bytes(size uint64) []byte {
	if size > uint64(len(*d)) {
		malformed()
	}
	field := (*d)[:size]
	*d = (*d)[size:]
	return field
}

func (d *decoder) uint32() uint32 { return binary.BigEndian.Uint32(d.bytes(4)) }
func (d *decoder) uint64() uint64 { return binary.BigEndian.Uint64(d.bytes(8)) }

func (d *decoder) weight() float64 {
	if small := d.bytes(1)[0]; small != 0 {
		return float64(small)
	}
	return math.Float64frombits(d.uint64())
}

// appendWeight spends one byte on a small whole number, such as a word's count.
func appendWeight(dst []byte, weight float64) []byte {
	if small := byte(min(weight, math.MaxUint8)); small != 0 && float64(small) == weight {
		return append(dst, small)
	}
	return binary.BigEndian.AppendUint64(append(dst, 0), math.Float64bits(weight))
}

func appendNumbers(dst []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, n)
	}
	return dst
}
