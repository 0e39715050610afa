package blocklda

import (
	"context"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// The sides of a link.
const (
	sourceSide = 0
	targetSide = 1
)

// linkSet is the ends of some links, by side, cut into bands of nodes.
//
// The paper draws a link's two topics together, at a cost of K². Drawing each
// end given the other is exact too and costs 2K. An end is then a token whose
// document is its partner's topic, so the one kernel serves both. In these
// strips docs holds the partner's place on the other side, and terms the end's row.
type linkSet [2]tokens

func (set *linkSet) len() int { return len(set[sourceSide].topics) }

// addLinks gives the sampler the selected links, as many times as each counts.
func (s *sampler) addLinks(ctx context.Context) error {
	fitted, guests := make([]link, 0, s.links), []link(nil)
	err := s.eachLink(ctx, func(e models.Edge, l link) {
		if !s.selected.link(e) {
			return
		}
		list := &fitted
		// Symmetric pairs are stored in order of id, which the model must not learn.
		if s.graph.Relations[e.Relation].Symmetric && edgeChance(s.seed, orientationStream, e) < 0.5 {
			slices.Reverse(l[:])
		}
		if s.task.HeldOut != nil && s.task.HeldOut(e) {
			list = &guests
		}
		for range s.copies(e) {
			*list = append(*list, l)
		}
	})
	if err == nil {
		s.fitted, s.guests = s.newLinkSet(ctx, fitted), s.newLinkSet(ctx, guests)
	}
	return ctx.Err()
}

// newLinkSet stops early if ctx ends.
func (s *sampler) newLinkSet(ctx context.Context, links []link) (set linkSet) {
	if len(links) == 0 {
		return set
	}
	var places [2][]uint32
	s.inParallel(len(set), func(_ *worker, side int) { set[side], places[side] = s.layOutEnds(ctx, links, side) })
	for i := range links {
		if stopped(ctx, i) {
			break
		}
		source, target := places[sourceSide][i], places[targetSide][i]
		set[sourceSide].docs[source], set[targetSide].docs[target] = target, source
	}
	return set
}

// layOutEnds deals out one side's ends in order of row, and returns the place of each link's.
func (s *sampler) layOutEnds(ctx context.Context, links []link, side int) (tokens, []uint32) {
	lengths, bands := make([]int, s.rows()), bandCount(len(links))
	for _, l := range links {
		lengths[l[side]]++
	}
	bandOf, sizes := s.cutGroups(lengths, bands), make([]int, bands*len(s.groups))
	stripOf := func(row int) int { return int(bandOf[row])*len(s.groups) + int(s.groupOf[row]) }
	for row, length := range lengths {
		sizes[stripOf(row)] += length
	}
	ends, dealers := layOut(sizes, len(s.groups))
	// A counting sort: row r's places start at dealt[next[r]].
	dealt, next, places := make([]uint32, 0, len(links)), lengths, make([]uint32, len(links))
	for row, length := range lengths {
		next[row] = len(dealt)
		for range length {
			at := dealers[stripOf(row)].deal()
			dealt, ends.terms[at] = append(dealt, uint32(at)), uint32(row*s.stride)
		}
	}
	for i := 0; i < len(links) && !stopped(ctx, i); i++ {
		row := links[i][side]
		places[i] = dealt[next[row]]
		next[row]++
	}
	return ends, places
}
