package corpus

import "github.com/kgdb/kgdb/models"

// Seed makes random choices about nodes and edges by hashing them, so that a
// choice depends neither on the order of the calls nor on the rest of the data.
type Seed uint64

// Stream keeps independent the choices that are made about one thing.
type Stream uint64

// The streams.
const (
	roundingStream    Stream = iota // whether a fraction of a link counts
	OrientationStream               // which end of a symmetric link is its source
	HoldoutStream                   // what an evaluation scores
	TrainingStream                  // what an evaluation trains on
	HalfStream                      // which half of a held-out document a token is in
	subsampleStream                 // which documents form the topics of a large corpus
)

// ForNode returns a uniform number in [0, 1).
func (s Seed) ForNode(stream Stream, n models.Node) float64 { return s.uniform(stream, ^uint64(n)) }

// ForEdge returns a uniform number in [0, 1). It ignores the edge's weight.
func (s Seed) ForEdge(stream Stream, e models.Edge) float64 {
	return (s ^ Seed(e.Relation)<<32).uniform(stream, uint64(e.Source)<<32|uint64(e.Target))
}

func (s Seed) uniform(stream Stream, key uint64) float64 {
	hash := func(x uint64) uint64 { return models.Mix(x + models.MixStep) }
	return float64(hash(hash(uint64(s)<<8|uint64(stream))^key)>>11) * 0x1p-53
}
