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

// link is one copy of a link.
type link struct {
	rows   [2]uint32 // where the ends' rows of counts start
	topics [2]uint16
}

// linkSet is links with their topics.
//
// The paper draws a link's two topics together, at a cost of K². Drawing each
// end given the other is exact too and costs 2K. An end is then a token whose
// document is its partner's topic, so the one kernel serves both.
type linkSet struct {
	links []link
	// ends holds each side's ends, cut into bands of nodes. In these strips docs
	// holds the index of the link, and terms its end's row.
	ends [2][][]*strip
}

func (s *sampler) newLinkSet(ctx context.Context, belongs func(models.Edge) bool) (*linkSet, error) {
	set := &linkSet{}
	err := s.eachLink(ctx, func(e models.Edge) {
		if !s.selected.link(e) || !belongs(e) {
			return
		}
		l := link{rows: [2]uint32{uint32(s.endRow(e.Source)) * uint32(s.stride), uint32(s.endRow(e.Target)) * uint32(s.stride)}}
		// Symmetric pairs are stored in order of id, which the model must not learn.
		if s.graph.Relations[e.Relation].Symmetric && edgeChance(s.task.Settings.Seed(), orientationStream, e) < 0.5 {
			slices.Reverse(l.rows[:])
		}
		for range s.copies(e) {
			set.links = append(set.links, l)
		}
	})
	for side := 0; side < len(set.ends) && err == nil && set.links != nil; side++ {
		set.ends[side], err = s.cutEnds(ctx, set.links, side)
	}
	return set, err
}

func (s *sampler) cutEnds(ctx context.Context, links []link, side int) ([][]*strip, error) {
	rowOf := func(l link) uint32 { return l.rows[side] / uint32(s.stride) }
	lengths := make([]int, s.rows())
	for _, l := range links {
		lengths[rowOf(l)]++
	}
	bands := bandCount(len(links))
	bandOf := s.cutGroups(lengths, bands)
	stripOf := func(row int) int { return int(bandOf[row])*len(s.groups) + int(s.groupOf[row]) }
	// A counting sort by row: next is the place in its strip of each row's next end.
	sizes, next := make([]int, bands*len(s.groups)), make([]int, s.rows())
	for row, length := range lengths {
		next[row] = sizes[stripOf(row)]
		sizes[stripOf(row)] += length
	}
	strips, cells := makeStrips(sizes, len(s.groups))
	for i, l := range links {
		row := rowOf(l)
		st := strips[stripOf(int(row))]
		st.docs, st.terms = st.docs[:len(st.topics)], st.terms[:len(st.topics)]
		st.docs[next[row]], st.terms[next[row]] = uint32(i), l.rows[side]
		next[row]++
	}
	return cells, interleaveAll(ctx, strips)
}

// addEnds counts the links' ends in their nodes' rows.
func (set *linkSet) addEnds(counts []int32) {
	for _, l := range set.links {
		for side, row := range l.rows {
			counts[row+uint32(l.topics[side])]++
		}
	}
}

// addBlocks counts the links by pair of topics: the given side's is the column.
func (set *linkSet) addBlocks(blocks []int32, stride, side int) {
	for _, l := range set.links {
		blocks[int(l.topics[1-side])*stride+int(l.topics[side])]++
	}
}

// blocks returns the fitted links' counts, with a column for each topic of side.
func (s *sampler) blocks(side int) []int32 {
	blocks := make([]int32, s.topics*s.stride)
	s.fitted.addBlocks(blocks, s.stride, side)
	return blocks
}

func (s *sampler) sweepLinks(ctx context.Context) {
	for side := 0; side < 2 && s.fitted.links != nil; side++ {
		blocks := s.blocks(side)
		for z := range s.topics {
			blocks[z*s.stride+z] += s.diagonal
		}
		s.sweepSide(ctx, s.fitted, side, blocks, resample)
	}
}

// sweepSide samples one end of every link. Each strip starts from its own copy of the blocks.
func (s *sampler) sweepSide(ctx context.Context, set *linkSet, side int, blocks []int32, m move) {
	s.runRound(set.ends[side], func(w *worker, ends *strip) {
		w.blocks = append(w.blocks[:0], blocks...)
		w.partners = slices.Grow(w.partners[:0], len(ends.topics)+batchSize)[:len(ends.topics)]
		for i, l := range ends.docs {
			topics := set.links[l].topics
			w.partners[i], ends.topics[i] = uint32(topics[1-side])*uint32(s.stride), topics[side]
		}
		s.sampleEnds(ctx, w, ends, m)
		for i, l := range ends.docs {
			set.links[l].topics[side] = ends.topics[i]
		}
	})
}

// sampleEnds draws each end's topic z given its partner's, y. For a term e,
//
//	p(z) ∝ (n_yz + α_L) (n_ez + γ) / (n_z + Vγ)
//
// as in the paper. For a document d the end is one more of its tokens, whose
// term is the partner's topic:
//
//	p(z) ∝ (n_dz + α_z) (n_yz + α_L) / (Σ_y n_yz + Kα_L)
func (s *sampler) sampleEnds(ctx context.Context, w *worker, ends *strip, m move) {
	if s.groups[ends.group].role == asTerm {
		w.docCounts, w.alpha = w.blocks, s.alphaLinks
		s.sampleTerms(ctx, w, &strip{docs: w.partners, terms: ends.terms, topics: ends.topics, group: ends.group}, m)
		return
	}
	w.docCounts, w.alpha = s.counts, s.alpha
	w.termCounts, w.gamma, w.mass = w.blocks, s.alphaLinks[0], s.alphaLinks[0]*float32(s.topics)
	s.sumColumns(w.totals, w.blocks)
	w.sample(ctx, &strip{docs: ends.terms, terms: w.partners, topics: ends.topics}, m)
}

func (s *sampler) sumColumns(sums, matrix []int32) {
	clear(sums)
	for row := range slices.Chunk(matrix, s.stride) {
		for z, count := range row {
			sums[z] += count
		}
	}
}

// observeLinks draws topics for links that are not counted: each source's by
// its row alone, and then each target's given the source's.
func (s *sampler) observeLinks(ctx context.Context, set *linkSet) {
	if set.links != nil {
		s.sweepSide(ctx, set, sourceSide, make([]int32, s.topics*s.stride), observe)
		s.sweepSide(ctx, set, targetSide, s.blocks(targetSide), observe)
		s.sweepSide(ctx, set, sourceSide, s.blocks(sourceSide), observe)
	}
}
