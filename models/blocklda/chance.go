package blocklda

import (
	"math/rand/v2"

	"github.com/kgdb/kgdb/models"
)

// stream keeps apart the random choices made about one thing.
type stream uint64

const (
	roundingStream stream = iota
	orientationStream
	holdoutStream
	shareStream
	halfStream
)

// chance returns a number in [0, 1) that depends on its arguments alone.
func chance(seed uint64, s stream, key uint64) float64 {
	var source rand.PCG
	source.Seed(key, seed<<8|uint64(s))
	source.Seed(source.Uint64(), source.Uint64())
	return float64(source.Uint64()>>11) * 0x1p-53
}

func edgeChance(seed uint64, s stream, e models.Edge) float64 {
	return chance(seed^uint64(e.Relation)<<32, s, uint64(e.Source)<<32|uint64(e.Target))
}
