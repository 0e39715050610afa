package blocklda

import "context"

// grid cuts the documents into bands and each vocabulary into as many. Cells
// that share neither band touch different rows, so they can be sampled at once.
type grid struct {
	tokens // its cells go by document band, then term band
	bands  int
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
	all, dealers := layOut(sizes, len(c.groups))
	return grid{all, bands}, each(ctx, func(doc, term int32, count int) {
		d := &dealers[stripOf(doc, term)]
		for range count {
			at := d.deal()
			all.docs[at], all.terms[at] = uint32(doc)*uint32(stride), uint32(term)*uint32(stride)
		}
	})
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
