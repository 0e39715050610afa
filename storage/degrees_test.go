package storage

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// segmentsDiffer compares each run's segments with its edges. With complete, every long run must have some.
func segmentsDiffer(tx *Tx, n NodeID, complete bool) error {
	for r := range tx.Relations() {
		for d := range Backward + 1 {
			segments := tx.AppendSegments(nil, n, r.ID, d)
			all := tx.AppendNeighbours(nil, n, r.ID, d, 0, tx.NodeBound())
			due := len(all) >= LongRun || len(all) > 0 && d == Forward && r.SourcesIndexed
			if len(segments) > 0 && !due || len(segments) == 0 && due && complete {
				return fmt.Errorf("%d edges of node %d have %d segments", len(all), n, len(segments))
			}
			if len(segments) > 0 && !cover(tx, n, r.ID, d, segments, all) {
				return fmt.Errorf("the segments of node %d are wrong: %v", n, segments)
			}
		}
	}
	return nil
}

func cover(tx *Tx, n NodeID, r RelationID, d Direction, segments []Segment, all []NodeID) bool {
	for _, s := range segments {
		if s.Edges > len(all) || s.Edges >= 2*segmentEdges || s.First != all[0] {
			return false
		}
		total, left := 0.0, s.Edges
		whole := true
		for _, weight := range tx.NeighboursFrom(n, r, d, s.First) {
			total += weight
			whole = whole && weight == float64(int(weight))
			if left--; left == 0 {
				break
			}
		}
		if whole && s.Weight != total || !whole && s.Weight != 0 {
			return false
		}
		all = all[s.Edges:]
	}
	return len(all) == 0
}

// A few hubs grow past LongRun and shrink again, by single edits and by merges.
func TestSegmentsFollowEveryWrite(t *testing.T) {
	const hubs, nodes = 3, 6000
	random := rand.New(rand.NewPCG(1, 6))
	path := newPath(t)
	db := openAt(t, path, Options{})
	edgesOf := func(tx *Tx, count int) (edges []Edge) {
		r := got(tx.InternRelation([]string{"r", "words", "both"}[random.IntN(3)]))
		hub, spread := NodeID(random.IntN(hubs)), 300+random.IntN(nodes-300)
		weights := []float64{1, 1, 2, 300, 0.5}[:1+random.IntN(5)]
		for range count {
			e := Edge{hub, r, NodeID(random.IntN(spread)), weights[random.IntN(len(weights))]}
			if hub == 1 {
				e = e.reversed()
			}
			edges = append(edges, e)
		}
		return edges
	}
	ok(t, transact(t, db, true, func(tx *Tx) {
		r := got(tx.InternRelation("keep"))
		for i := range nodes {
			n := got(tx.Intern(fmt.Sprint(i)))
			tx.Put(Edge{n, r, n, 1})
		}
		must(tx.Declare(t.Context(), got(tx.InternRelation("both")), Declaration{Symmetric: true}, Limits{}))
	}))
	for round := range 90 {
		ok(t, transact(t, db, true, func(tx *Tx) {
			edges := edgesOf(tx, 1+random.IntN(2<<random.IntN(14)))
			switch kind := random.IntN(8); {
			case round == 20:
				must(tx.IndexSources(t.Context(), got(tx.InternRelation("words")), Limits{Memory: 4 << 10}))
			case round == 80:
				must(tx.Declare(t.Context(), tx.RelationNamed("words").ID, Declaration{Symmetric: true}, Limits{}))
			case round == 85:
				must(tx.DropRelation(t.Context(), edges[0].Relation, Limits{Memory: 4 << 10}))
			case kind < 2:
				got(tx.PutAll(t.Context(), edges, Limits{}))
			case kind < 3:
				for _, e := range edges[:min(len(edges), 300)] {
					tx.Put(e)
				}
			case kind < 5:
				for _, e := range edges[:min(len(edges), 1000)] {
					tx.PutBuffered(e)
				}
			default:
				edges = slices.Collect(tx.Edges(edges[0].Relation))
				random.Shuffle(len(edges), func(i, j int) { edges[i], edges[j] = edges[j], edges[i] })
				got(tx.DeleteAll(t.Context(), edges[:min(len(edges), 1<<(2+random.IntN(12)))], Limits{}))
			}
			for n := range NodeID(hubs + 2) {
				must(segmentsDiffer(tx, n, true))
			}
		}))
		if round%15 == 14 {
			ok(t, db.current.store.File().Close()) // as a kill would
			db = openAt(t, path, Options{})
			ok(t, transact(t, db, false, func(tx *Tx) { must(cmp.Or(segmentsDiffer(tx, 0, true), tx.Check(t.Context(), Limits{}))) }))
		}
	}
}

func TestALongRunWithoutSegmentsGetsThemAtItsNextWrite(t *testing.T) {
	var facts []fact
	for i := range 3 * LongRun {
		facts = append(facts, fact{"0", "r", fmt.Sprint(i)}, fact{"0", "s", "1"})
	}
	ok(t, transact(t, loaded(t, "", facts), true, func(tx *Tx) {
		for _, s := range tx.AppendSegments(nil, 0, 0, Forward) { // as in format 1
			key := segmentKey(0, s.First)
			tx.tree(degreeSpace).Delete(key[:])
		}
		must(tx.Check(t.Context(), Limits{}))
		tx.Delete(0, 0, 500)
		must(segmentsDiffer(tx, 0, true))
		if rest := slices.Collect(tx.RowFrom(0, RelationID(1).Forward())); len(rest) != 1 || rest[0].Relation != 1 {
			t.Errorf("after the long run come %v", rest)
		}
	}))
}
