package blocklda

import "github.com/kgdb/kgdb/models"

// stream keeps apart the random choices made about one thing.
type stream uint64

const (
	roundingStream stream = iota
	orientationStream
	holdoutStream
	shareStream
	halfStream
	pilotStream
)

// splitMix is the generator of Steele, Lea and Flood (2014). It needs no more state than its seed.
type splitMix uint64

func (s *splitMix) next() uint64 {
	*s += models.MixStep
	return models.Mix(uint64(*s))
}

// chance returns a number in [0, 1) that depends on its arguments alone.
func chance(seed uint64, s stream, key uint64) float64 {
	source := splitMix(seed<<8 | uint64(s))
	source = splitMix(source.next() ^ key)
	return float64(source.next()>>11) * 0x1p-53
}

func nodeChance(seed uint64, s stream, n models.Node) float64 { return chance(seed, s, ^uint64(n)) }

func edgeChance(seed uint64, s stream, e models.Edge) float64 {
	return chance(seed^uint64(e.Relation)<<32, s, uint64(e.Source)<<32|uint64(e.Target))
}
