package blocklda

import (
	"context"
)

// strip is a run of tokens that share a vocabulary, and that one goroutine
// samples in order.
type strip struct {
	// docs and terms hold where each token's rows of counts start. They have
	// room for a batch past their ends, which the kernel prefetches.
	docs, terms []uint32
	topics      []uint16
	group       int // of the terms
}

func newStrip(group, tokens int) *strip {
	return &strip{
		docs:   make([]uint32, 0, tokens+batchSize),
		terms:  make([]uint32, 0, tokens+batchSize),
		topics: make([]uint16, tokens),
		group:  group,
	}
}

// width is how many of the strip's tokens are drawn together. They do not see
// each other's topics, so they are a small share of it, and a small corpus is
// sampled exactly.
func (s *strip) width() int { return max(1, min(len(s.topics)/128, batchSize)) }

// interleave cuts source into as many pieces as a batch is wide, and deals them
// out in turn to items. A batch then holds tokens of different documents, while each
// document's row stays in the cache from one batch to the next.
func interleave(items, source []uint32, width int) {
	for piece := range width {
		for at := piece; at < len(items); at += width {
			items[at], source = source[0], source[1:]
		}
	}
}

// grid cuts the documents into bands and each vocabulary into as many. Cells
// that share neither band touch different rows, so they can be sampled at once.
type grid struct {
	bands, tokens int
	cells         [][]*strip // by document band, then term band
}

// bandCount depends on the data alone, so that threads cannot change the result.
// It keeps each cell worth more than the cost of handing it to a thread.
func bandCount(tokens int) int {
	const maxBands, minCell = 32, 12_000
	bands := 1
	for bands < maxBands && tokens/(4*bands*bands) >= minCell {
		bands *= 2
	}
	return bands
}

// cutBands assigns rows to consecutive bands of about equal length.
func cutBands(bandOf []uint8, lengths []int, bands int) {
	total, before := 1, 0
	for _, length := range lengths {
		total += length
	}
	for row, length := range lengths {
		bandOf[row] = uint8((before + length/2) * bands / total)
		before += length
	}
}

// cutGroups cuts each group's rows into bands.
func (c *corpus) cutGroups(lengths []int, bands int) []uint8 {
	bandOf := make([]uint8, c.rows())
	for _, g := range c.groups {
		end := g.first + len(g.nodes)
		cutBands(bandOf[g.first:end], lengths[g.first:end], bands)
	}
	return bandOf
}

// tokenSource calls visit for some tokens, in order of document.
type tokenSource func(ctx context.Context, visit func(doc, term int32, count int)) error

func newGrid(ctx context.Context, c *corpus, stride int, each tokenSource) (grid, error) {
	bands := bandCount(c.tokens)
	bandOf := c.cutGroups(c.lengths, bands)
	stripOf := func(doc, term int32) int {
		return (int(bandOf[doc])*bands+int(bandOf[term]))*len(c.groups) + int(c.groupOf[term])
	}
	sizes := make([]int, bands*bands*len(c.groups))
	if err := each(ctx, func(doc, term int32, count int) { sizes[stripOf(doc, term)] += count }); err != nil {
		return grid{}, err
	}
	strips, cells := makeStrips(sizes, len(c.groups))
	err := each(ctx, func(doc, term int32, count int) {
		s := strips[stripOf(doc, term)]
		for range count {
			s.docs = append(s.docs, uint32(doc)*uint32(stride))
			s.terms = append(s.terms, uint32(term)*uint32(stride))
		}
	})
	if err != nil {
		return grid{}, err
	}
	return grid{bands, sumOf(sizes), cells}, interleaveAll(ctx, strips)
}

// makeStrips returns the strips of these sizes, which are listed by cell and
// then by group: in that order with nil for an empty one, and by cell.
func makeStrips(sizes []int, groups int) (strips []*strip, cells [][]*strip) {
	strips, cells = make([]*strip, len(sizes)), make([][]*strip, len(sizes)/groups)
	for i, size := range sizes {
		if size > 0 {
			strips[i] = newStrip(i%groups, size)
			cells[i/groups] = append(cells[i/groups], strips[i])
		}
	}
	return strips, cells
}

func interleaveAll(ctx context.Context, strips []*strip) error {
	var scratch []uint32
	for _, s := range strips {
		if s == nil || ctx.Err() != nil {
			continue
		}
		for _, items := range [][]uint32{s.docs, s.terms} {
			scratch = append(scratch[:0], items...)
			interleave(items, scratch, s.width())
		}
	}
	return ctx.Err()
}

// round returns cells that share no band. The rounds from 0 to bands-1
// cover the grid, and in each half of them a half of the documents keeps to one
// half of the terms.
func (g grid) round(r int) [][]*strip {
	cells := make([][]*strip, g.bands)
	for band := range cells {
		cells[band] = g.cells[band*g.bands+(band^r)]
	}
	return cells
}
