package blocklda

import (
	"context"
	"slices"
)

// blocks counts links by the topics of their sources, in rows, and of their targets.
type blocks []int32

func (s *sampler) noBlocks() blocks { return make(blocks, s.topics*s.stride) }

func (b blocks) add(other blocks) {
	for i, count := range other {
		b[i] += count
	}
}

// facing returns b with a column for each topic of side. It undoes itself.
func (s *sampler) facing(side int, b blocks) blocks {
	if side == targetSide {
		return b
	}
	turned := s.noBlocks()
	for y := range s.topics {
		for z, count := range s.row(b, y) {
			turned[z*s.stride+y] = count
		}
	}
	return turned
}

func (s *sampler) sweepLinks(ctx context.Context) {
	for side := 0; side < 2 && s.fitted.len() > 0; side++ {
		for z := range s.topics {
			s.blocks[z*s.stride+z] += s.diagonal
		}
		s.blocks = s.sweepSide(ctx, &s.fitted, side, s.blocks, resample)
	}
}

// sweepSide samples one end of every link, and returns the set's blocks after that.
// Each cell starts from its own copy of the given ones.
func (s *sampler) sweepSide(ctx context.Context, set *linkSet, side int, given blocks, m move) blocks {
	given = s.facing(side, given)
	for _, w := range s.workers {
		w.counted = append(w.counted[:0], make(blocks, len(given))...)
	}
	s.runRound(set[side].cells, func(w *worker, cell []*strip) {
		w.blocks = w.blocks[:0]
		for _, count := range given {
			w.blocks = append(w.blocks, float32(count))
		}
		for _, ends := range cell {
			w.findPartners(ends, set[1-side].topics)
			s.sampleEnds(ctx, w, ends, m)
			for i, z := range ends.topics {
				w.counted[w.partners[i]+uint32(z)]++
			}
		}
	})
	after := s.noBlocks()
	for _, w := range s.workers {
		after.add(w.counted)
	}
	return s.facing(side, after)
}

// findPartners sets w.partners to where the row of each end's partner starts in w.blocks.
func (w *worker) findPartners(ends *strip, otherSide []uint16) {
	partners, stride := slices.Grow(w.partners[:0], len(ends.docs)+batchSize)[:len(ends.docs)], uint32(len(w.totals))
	for i, partner := range ends.docs {
		partners[i] = uint32(otherSide[partner]) * stride
	}
	w.partners = partners
}

// sampleEnds draws each end's topic z given its partner's, y. For a term e,
//
//	p(z) ∝ (n_yz + α_L) (n_ez + γ) / (n_z + Vγ)
//
// as in the paper. For a document d the end is one more of its tokens, whose
// term is the partner's topic:
//
//	p(z) ∝ (n_dz + α) (n_yz + α_L) / (Σ_y n_yz + Kα_L)
func (s *sampler) sampleEnds(ctx context.Context, w *worker, ends *strip, m move) {
	if s.groups[ends.group].role == asTerm {
		w.docCounts, w.alpha = w.blocks, s.alphaLinks
		s.sampleTerms(ctx, w, &strip{docs: w.partners, terms: ends.terms, topics: ends.topics, group: ends.group}, m)
		return
	}
	w.docCounts, w.alpha = s.counts, s.alpha
	w.setTerms(w.blocks, s.topics, s.alphaLinks)
	s.sumColumns(w.totals, w.blocks)
	w.sample(ctx, &strip{docs: ends.terms, terms: w.partners, topics: ends.topics}, m)
}

func (s *sampler) sumColumns(sums []int32, matrix []float32) {
	clear(sums)
	for row := range slices.Chunk(matrix, s.stride) {
		for z, count := range row {
			sums[z] += int32(count)
		}
	}
}

// observeGuests draws topics for the guests, and returns their blocks: each
// source's by its row alone, and then each end's given the other's.
func (s *sampler) observeGuests(ctx context.Context) blocks {
	if s.guests.len() == 0 {
		return nil
	}
	s.sweepSide(ctx, &s.guests, sourceSide, s.noBlocks(), observe)
	s.sweepSide(ctx, &s.guests, targetSide, s.blocks, observe)
	return s.sweepSide(ctx, &s.guests, sourceSide, s.blocks, observe)
}
