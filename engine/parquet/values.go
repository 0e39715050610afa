package parquet

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/kgdb/kgdb/engine/internal/value"
)

// A formatter appends a value that is not null as text. That of a string is nil.
type formatter func(dst []byte, v parquet.Value) []byte

const secondsPerDay = 24 * 60 * 60

// formatterOf goes by the logical type, and else by the physical one (LogicalTypes.md in apache/parquet-format).
func formatterOf(t parquet.Type) formatter {
	var logical format.LogicalTypeValue
	if l := t.LogicalType(); l != nil {
		logical = l.Value
	}
	switch logical := logical.(type) {
	case *format.StringType, *format.EnumType, *format.JsonType:
		return nil
	case *format.DateType:
		return func(dst []byte, v parquet.Value) []byte {
			return time.Unix(int64(v.Int32())*secondsPerDay, 0).UTC().AppendFormat(dst, time.DateOnly)
		}
	case *format.TimestampType:
		if logical.IsAdjustedToUTC {
			return timeFormatter(logical.Unit, time.RFC3339Nano)
		}
		return timeFormatter(logical.Unit, localTime)
	case *format.TimeType:
		return timeFormatter(logical.Unit, "15:04:05.999999999")
	case *format.DecimalType:
		return func(dst []byte, v parquet.Value) []byte { return appendDecimal(dst, v, int(logical.Scale)) }
	case *format.UUIDType:
		return func(dst []byte, v parquet.Value) []byte {
			b := v.ByteArray()
			return fmt.Appendf(dst, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
		}
	case *format.Float16Type:
		return appendFloat16
	case *format.IntType:
		if !logical.IsSigned {
			return appendUnsigned
		}
	}
	return appendPhysical
}

const localTime = "2006-01-02T15:04:05.999999999"

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func appendUnsigned(dst []byte, v parquet.Value) []byte {
	if v.Kind() == parquet.Int32 {
		return strconv.AppendUint(dst, uint64(v.Uint32()), 10)
	}
	return strconv.AppendUint(dst, v.Uint64(), 10)
}

func timeFormatter(unit format.TimeUnit, layout string) formatter {
	at := func(nanoseconds int64) time.Time { return time.Unix(0, nanoseconds) }
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		at = time.UnixMilli
	case *format.MicroSeconds:
		at = time.UnixMicro
	}
	return func(dst []byte, v parquet.Value) []byte { return at(integer(v)).UTC().AppendFormat(dst, layout) }
}

func appendDecimal(dst []byte, v parquet.Value, scale int) []byte {
	const mostDigits = 100
	unscaled := new(big.Int)
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		unscaled.SetInt64(integer(v))
	} else if b := v.ByteArray(); len(b) > mostDigits {
		return hex.AppendEncode(dst, b)
	} else if unscaled.SetBytes(b); len(b) > 0 && b[0] >= 0x80 { // two's complement
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	if scale <= 0 || scale > mostDigits {
		return unscaled.Append(dst, 10)
	}
	if unscaled.Sign() < 0 {
		dst = append(dst, '-')
	}
	digits := unscaled.Abs(unscaled).Append(nil, 10)
	digits = append(bytes.Repeat([]byte("0"), max(scale+1-len(digits), 0)), digits...)
	point := len(digits) - scale
	return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
}

// appendFloat16 reads IEEE 754's binary16: a sign, five bits of exponent and ten of fraction.
func appendFloat16(dst []byte, v parquet.Value) []byte {
	bits := binary.LittleEndian.Uint16(v.ByteArray())
	exponent := int(bits >> 10 & 31)
	fraction := float64(bits & 1023)
	f := math.Ldexp(1024+fraction, exponent-25)
	switch exponent {
	case 0:
		f = math.Ldexp(fraction, -24)
	case 31:
		f = math.NaN()
	}
	if bits>>15 == 1 {
		f = -f
	}
	return appendFloat(dst, f, 32)
}

// appendFloat writes nothing for NaN, which is how pandas stores a missing number.
func appendFloat(dst []byte, f float64, bits int) []byte {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return dst
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}

func appendPhysical(dst []byte, v parquet.Value) []byte {
	switch v.Kind() {
	case parquet.Boolean:
		return append(dst, value.Bool(v.Boolean()).String()...)
	case parquet.Int32, parquet.Int64:
		return strconv.AppendInt(dst, integer(v), 10)
	case parquet.Float:
		return appendFloat(dst, float64(v.Float()), 32)
	case parquet.Double:
		return appendFloat(dst, v.Double(), 64)
	case parquet.Int96: // Spark's timestamp: the nanoseconds of a Julian day
		const julianDayOf1970 = 2440588
		parts := v.Int96()
		return time.Unix((int64(parts[2])-julianDayOf1970)*secondsPerDay, int64(parts[1])<<32|int64(parts[0])).UTC().AppendFormat(dst, localTime)
	default: // Old writers do not mark their strings.
		if b := v.ByteArray(); !utf8.Valid(b) {
			return hex.AppendEncode(dst, b)
		}
		return append(dst, v.ByteArray()...)
	}
}
