package pra

import (
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
)

// rules is what was learned about one step.
type rules struct {
	step      models.Step
	features  []feature
	constants *constants
	usual     standing
	// popular nodes are candidates even if no walk reaches them.
	popular []models.Node
	lookup
}

// slot is the index of a feature, or absent.
type slot = int32

const absent slot = -1

// lookup finds features by what they measure.
type lookup struct {
	trie                                    *walk.Trie
	walked                                  []walkedPath
	byDegree, byAnchor                      map[models.Step]slot
	byType                                  map[models.Type]slot
	byTypes                                 map[uint64]slot
	self, edges, anyAnchor, bias, agreement slot
}

type walkedPath struct {
	slot   slot
	branch walk.Branch
}

// compile rebuilds the lookup after the features have changed.
func (r *rules) compile() {
	r.lookup = lookup{
		trie: walk.NewTrie(), byDegree: map[models.Step]slot{}, byAnchor: map[models.Step]slot{},
		byType: map[models.Type]slot{}, byTypes: map[uint64]slot{},
		self: absent, edges: absent, anyAnchor: absent, bias: absent, agreement: absent,
	}
	for i, f := range r.features {
		r.enter(f, slot(i))
	}
}

func (l *lookup) enter(f feature, at slot) {
	switch empty := len(f.path) == 0; {
	case f.kind == pathKind && empty:
		l.self = at
	case f.kind == pathKind:
		l.walked = append(l.walked, walkedPath{at, l.trie.Add(f.path)})
	case f.kind == anchorKind && empty:
		l.anyAnchor = at
	case f.kind == anchorKind:
		l.byAnchor[f.path[0]] = at
	case f.kind == agreementKind:
		l.agreement = at
	case f.kind == biasKind:
		l.bias = at
	case f.kind == degreeKind && empty:
		l.edges = at
	case f.kind == degreeKind:
		l.byDegree[f.path[0]] = at
	case f.kind == typeKind:
		l.byType[f.target] = at
	default:
		l.byTypes[typePair(f.source, f.target)] = at
	}
}

func slotOf[K comparable](slots map[K]slot, key K) slot {
	if at, ok := slots[key]; ok {
		return at
	}
	return absent
}

func typePair(source, target models.Type) uint64 { return uint64(source)<<32 | uint64(target) }
