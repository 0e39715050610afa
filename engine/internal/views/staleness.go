package views

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/storage"
)

// stamp records the state of the relations that a model was trained on. Its
// JSON form is stored.
type stamp struct {
	Relations relationStamps `json:"relations"`
	// Targets lists the ids of the model's targets, in ascending order.
	Targets []storage.RelationID `json:"targets"`
	// ReadsAll says that the model would read relations made since.
	ReadsAll bool `json:"reads_all,omitempty"`
	// InheritsLostEdges says that training started from an earlier model, which may
	// have seen edges of the targets that were gone by then.
	InheritsLostEdges bool `json:"inherits_lost_edges,omitempty"`
}

// relationStamp is one relation's counters at training.
type relationStamp struct {
	id        storage.RelationID
	changes   uint64
	edges     uint64
	symmetric bool
}

// relationStamps is in order of id. It is stored as four varints for each
// relation, since a graph may have thousands.
type relationStamps []relationStamp

func (stamps relationStamps) MarshalJSON() ([]byte, error) {
	var packed []byte
	for _, s := range stamps {
		var symmetric uint64
		if s.symmetric {
			symmetric = 1
		}
		for _, n := range [...]uint64{uint64(s.id), s.changes, s.edges, symmetric} {
			packed = binary.AppendUvarint(packed, n)
		}
	}
	return json.Marshal(packed)
}

func (stamps *relationStamps) UnmarshalJSON(text []byte) error {
	var packed []byte
	if err := json.Unmarshal(text, &packed); err != nil {
		return err
	}
	for len(packed) > 0 {
		var fields [4]uint64
		for i := range fields {
			n, size := binary.Uvarint(packed)
			if size <= 0 {
				return models.ErrMalformed
			}
			fields[i] = n
			packed = packed[size:]
		}
		*stamps = append(*stamps, relationStamp{storage.RelationID(fields[0]), fields[1], fields[2], fields[3] == 1})
	}
	return nil
}

// stampOf stamps the relations in reads, or all of them if it is nil.
func stampOf(tx *storage.Tx, d *definition, reads []models.Relation) stamp {
	s := stamp{ReadsAll: reads == nil}
	for r := range tx.Relations() {
		if !s.wouldRead(tx, d, r) && !slices.Contains(reads, r.ID) {
			continue
		}
		s.Relations = append(s.Relations, relationStamp{r.ID, r.Changes, uint64(r.Edges), r.Symmetric})
		if d.isTarget(r.Name) {
			s.Targets = append(s.Targets, r.ID)
		}
	}
	return s
}

// wouldRead reports whether a model trained now would read r.
func (s *stamp) wouldRead(tx *storage.Tx, d *definition, r *storage.Relation) bool {
	wanted := s.ReadsAll || d.All || slices.Contains(d.For, r.Name) || slices.Contains(d.From, r.Name)
	return wanted && graphs.Readable(tx, r) && !d.ignores(r.Name)
}

// of returns a relation's stamp, which is zero if the model did not read it.
func (s *stamp) of(id storage.RelationID) relationStamp {
	at, found := slices.BinarySearchFunc(s.Relations, id, func(r relationStamp, id storage.RelationID) int { return cmp.Compare(r.id, id) })
	if !found {
		return relationStamp{}
	}
	return s.Relations[at]
}

func (s *stamp) isTarget(id storage.RelationID) bool {
	_, found := slices.BinarySearch(s.Targets, id)
	return found
}

// drift is how far the graph has moved since a model was trained.
type drift struct {
	// changed is the share of edges changed: of the targets, or of all that the
	// model reads, whichever is larger.
	changed float64
	// remade says that a relation which the model read may now have other ids: it
	// was made symmetric, or it was dropped and a new one has appeared. However few
	// its edges, every rule that used it is lost.
	remade bool
	// untrained says that the model cannot answer for a target that it names, which
	// had no edges at training or was another relation then.
	untrained bool
	// targetsLostEdges says that the model may have seen edges of its targets that
	// are no longer stored.
	targetsLostEdges bool
}

// changeCount compares the changes to some relations with their edges at training.
type changeCount struct{ changes, edges uint64 }

func (c *changeCount) add(changes, edges uint64) {
	c.changes += changes
	c.edges += edges
}

func (c *changeCount) share() float64 { return float64(c.changes) / float64(max(c.edges, 1)) }

// drift compares r's stamp with what tx sees.
func (r *record) drift(tx *storage.Tx) (d drift) {
	var all, targets changeCount
	var dropped, appeared bool
	d.targetsLostEdges = r.Stamp.InheritsLostEdges
	for _, then := range r.Stamp.Relations {
		now := tx.Relation(then.id)
		changes := then.edges
		onlyGrew := false
		switch {
		case then.edges == 0:
			continue // the next loop counts it, as it does a new one
		case now == nil || now.Guess:
			dropped = true
		case now.Symmetric != then.symmetric:
			d.remade = true
		default:
			changes = now.Changes - then.changes
			onlyGrew = then.edges+changes == uint64(now.Edges)
		}
		all.add(changes, then.edges)
		if r.Stamp.isTarget(then.id) {
			targets.add(changes, then.edges)
			d.targetsLostEdges = d.targetsLostEdges || !onlyGrew
		}
	}
	for now := range tx.Relations() {
		if now.Edges == 0 || r.Stamp.of(now.ID).edges > 0 || !r.Stamp.wouldRead(tx, &r.Definition, now) {
			continue
		}
		appeared = true
		all.add(uint64(now.Edges), 0)
		if r.Definition.isTarget(now.Name) {
			targets.add(uint64(now.Edges), 0)
		}
	}
	d.changed = max(all.share(), targets.share())
	d.remade = d.remade || dropped && appeared
	d.untrained = r.namesUntrainedTarget(tx)
	return d
}

func (r *record) namesUntrainedTarget(tx *storage.Tx) bool {
	return !r.Definition.All && slices.ContainsFunc(r.Definition.targets(), func(name string) bool {
		now := tx.RelationNamed(name)
		if now == nil || now.Edges == 0 || now.Guess {
			return false
		}
		return !r.Stamp.isTarget(now.ID) || r.Stamp.of(now.ID).edges == 0
	})
}

// targetWasRenamed reports whether the definition has missed a RENAME RELATION, as
// one that was not in the file at the time has.
func (r *record) targetWasRenamed(tx *storage.Tx) bool {
	return !r.Definition.All && slices.ContainsFunc(r.Stamp.Targets, func(id storage.RelationID) bool {
		now := tx.Relation(id)
		return now != nil && !r.Definition.isTarget(now.Name)
	})
}

func (r *record) isStale(d drift) bool {
	return d.changed > r.Definition.staleAfter() || d.remade || d.untrained
}

// whyStale words the cause for a notice.
func (r *record) whyStale(d drift) string {
	switch {
	case d.changed > r.Definition.staleAfter():
		return fmt.Sprintf("%.0f%% of its edges have changed", 100*d.changed)
	case d.untrained:
		return "one of its targets is new to it"
	}
	return "a relation that it reads was replaced"
}
