package views

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/storage"
)

// stamp records the snapshot that a model was trained on. Its JSON form is stored.
type stamp struct {
	// Relations holds four varints for each relation that the model reads: its
	// id, its count of changes, its edges, and 1 if it was symmetric.
	Relations []byte `json:"relations"`
	// Targets lists the ids of the model's targets, in ascending order.
	Targets []storage.RelationID `json:"targets"`
	// Bound is above the id of every relation of that snapshot.
	Bound int `json:"bound"`
	// ReadsAll says that the model would read relations made since.
	ReadsAll bool `json:"reads_all,omitempty"`
}

// stampOf stamps the relations in reads, or all of them if it is nil.
func stampOf(tx *storage.Tx, d *definition, reads []models.Relation) stamp {
	s := stamp{Bound: tx.RelationBound(), ReadsAll: reads == nil}
	for r := range tx.Relations() {
		if !s.covers(tx, d, r) && !slices.Contains(reads, models.Relation(r.ID)) {
			continue
		}
		for _, n := range [...]uint64{uint64(r.ID), r.Changes, uint64(r.Edges), symmetry(r)} {
			s.Relations = binary.AppendUvarint(s.Relations, n)
		}
		if d.isTarget(r.Name) {
			s.Targets = append(s.Targets, r.ID)
		}
	}
	return s
}

// covers reports whether a model trained now would read r.
func (s *stamp) covers(tx *storage.Tx, d *definition, r *storage.Relation) bool {
	named := slices.Contains(d.For, r.Name) || slices.Contains(d.From, r.Name)
	return (s.ReadsAll || d.All || named) && graphs.Readable(tx, r) && !d.ignores(r.Name)
}

func symmetry(r *storage.Relation) uint64 {
	if r.Symmetric {
		return 1
	}
	return 0
}

// drift is how far one relation has moved since training.
type drift struct {
	changes, edges uint64
	isTarget       bool
}

func (s *stamp) drifts(tx *storage.Tx, d *definition) iter.Seq[drift] {
	return func(yield func(drift) bool) {
		rest := s.Relations
		next := func() uint64 {
			n, size := binary.Uvarint(rest)
			rest = rest[min(max(size, 1), len(rest)):]
			return n
		}
		for len(rest) > 0 {
			id, changes, edges, symmetric := storage.RelationID(next()), next(), next(), next()
			moved := drift{changes: edges, edges: edges}
			if r := tx.Relation(id); r != nil && !r.Guess && symmetry(r) == symmetric {
				moved.changes = r.Changes - changes
			}
			if _, moved.isTarget = slices.BinarySearch(s.Targets, id); !yield(moved) {
				return
			}
		}
		for id := s.Bound; id < tx.RelationBound(); id++ {
			r := tx.Relation(storage.RelationID(id))
			if r != nil && s.covers(tx, d, r) && !yield(drift{changes: uint64(r.Edges), isTarget: d.isTarget(r.Name)}) {
				return
			}
		}
	}
}

// changed is the share of edges changed since training: of the targets, or of
// all that the model reads, whichever is larger.
func (s *stamp) changed(tx *storage.Tx, d *definition) float64 {
	var targets, all drift
	for moved := range s.drifts(tx, d) {
		all.add(moved)
		if moved.isTarget {
			targets.add(moved)
		}
	}
	return max(targets.share(), all.share())
}

// missesTarget reports whether a target that the definition names has gained
// its first edges since training, as when it is dropped and made again. However
// few they are, the model can answer nothing about them.
func (s *stamp) missesTarget(tx *storage.Tx, d *definition) bool {
	if d.All {
		return false
	}
	for moved := range s.drifts(tx, d) {
		if moved.isTarget && moved.edges == 0 && moved.changes > 0 {
			return true
		}
	}
	return false
}

func (d *drift) add(other drift) { d.changes, d.edges = d.changes+other.changes, d.edges+other.edges }

func (d *drift) share() float64 { return float64(d.changes) / float64(max(d.edges, 1)) }
