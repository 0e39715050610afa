package gibbs

import (
	"context"
	"slices"

	"github.com/kgdb/kgdb/internal/parallel"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda/internal/corpus"
	"github.com/kgdb/kgdb/models/blocklda/internal/kernel"
)

// strip is a run of tokens whose terms are of one group, and so share γ and the totals n_z.
type strip struct {
	kernel.Tokens
	group int
	// width is the number of tokens in each of the kernel's batches.
	width int
}

// cell is one thread's job: a strip for each group that has tokens there.
type cell []strip

// tokenSet is tokens in one array, and the cells that it is cut into.
type tokenSet struct {
	kernel.Tokens
	cells []cell
}

func (t tokenSet) len() int { return len(t.Topics) }

func (t tokenSet) strips() []strip { return slices.Concat(t.cells...) }

// grid partitions the documents into P parts, and each vocabulary into as many.
// The tokens of one part of the documents and one part of the terms are a cell.
// Cells that share neither part touch different rows, so P of them can be sampled at once.
type grid struct {
	tokenSet // its cells go by the documents' part, then by the terms'
	parts    int
}

// round returns P cells that share no row. The rounds from 0 to P−1 cover the grid,
// and in each half of them a half of the documents keeps to one half of the terms.
func (g grid) round(r int) []cell {
	cells := make([]cell, g.parts)
	for part := range cells {
		cells[part] = g.cells[part*g.parts+(part^r)]
	}
	return cells
}

// linkSet is the ends of some links, by side, with a cell for each part of the
// nodes. Terms holds the offset of an end's row, and Docs the index of the link's
// other end, its partner, among the ends of the other side.
type linkSet [2]tokenSet

func (l linkSet) len() int { return l[corpus.Source].len() }

// layout arranges a corpus for the kernel.
type layout struct {
	*corpus.Corpus
	stride int
}

// parts returns P for so many tokens. It is a power of two.
func (l layout) parts(tokens int) int {
	parts := 1
	for parts < l.Tuning.MaxPartitions && tokens/(4*parts*parts) >= l.Tuning.CellTokens {
		parts *= 2
	}
	return parts
}

// partition cuts each group into consecutive parts of about equal length, and returns each row's part.
func (l layout) partition(lengths []int, parts int) []uint8 {
	partOf := make([]uint8, l.Rows())
	for _, g := range l.Groups {
		own := lengths[g.First:][:len(g.Nodes)]
		total := sum(own) + 1
		before := 0
		for i, length := range own {
			partOf[g.First+i] = uint8((before + length/2) * parts / total)
			before += length
		}
	}
	return partOf
}

// interleaver gives out the places of one strip. It fills the first place of every
// batch, then the second, and so on. A batch then holds tokens that came far
// apart, while each document's row stays in the cache from one batch to the next.
type interleaver struct{ first, end, width, next int }

func (v *interleaver) place() int {
	if v.next >= v.end {
		v.first++
		v.next = v.first
	}
	at := v.next
	v.next += v.width
	return at
}

// allocate makes room for strips of these sizes, which are listed by cell and
// then by group, and returns their interleavers in that order.
func (l layout) allocate(sizes []int) (tokenSet, []interleaver) {
	total := sum(sizes)
	groups := len(l.Groups)
	set := tokenSet{cells: make([]cell, len(sizes)/groups)}
	set.Docs = make([]uint32, total, total+kernel.BatchSize)
	set.Terms = make([]uint32, total, total+kernel.BatchSize)
	set.Topics = make([]uint16, total)
	interleavers := make([]interleaver, len(sizes))
	first := 0
	for i, size := range sizes {
		if size == 0 {
			continue
		}
		end := first + size
		width := max(1, min(size/l.Tuning.StripTokensPerDraw, kernel.BatchSize))
		tokens := kernel.Tokens{Docs: set.Docs[first:end], Terms: set.Terms[first:end], Topics: set.Topics[first:end]}
		set.cells[i/groups] = append(set.cells[i/groups], strip{Tokens: tokens, group: i % groups, width: width})
		interleavers[i] = interleaver{first: first, end: end, width: width, next: first}
		first = end
	}
	return set, interleavers
}

// grid lays out the tokens that each visits, a document at a time.
func (l layout) grid(ctx context.Context, each func(context.Context, corpus.TokenVisitor)) grid {
	parts := l.parts(l.Tokens)
	partOf := l.partition(l.Lengths, parts)
	stripOf := func(doc, term int32) int {
		return (int(partOf[doc])*parts+int(partOf[term]))*len(l.Groups) + l.GroupOf(term)
	}
	sizes := make([]int, parts*parts*len(l.Groups))
	each(ctx, func(doc, term int32, count int) { sizes[stripOf(doc, term)] += count })
	set, interleavers := l.allocate(sizes)
	each(ctx, func(doc, term int32, count int) {
		places := &interleavers[stripOf(doc, term)]
		for range count {
			at := places.place()
			set.Docs[at] = uint32(doc) * uint32(l.stride)
			set.Terms[at] = uint32(term) * uint32(l.stride)
		}
	})
	return grid{set, parts}
}

// eachRepeatedMention visits extra tokens of the linked terms that texts mention.
//
// One mention among many words barely ties the two together: the texts would
// group by their words, the linked nodes by their links, and a topic's words
// need not be about its nodes. So mentions are repeated while the topics form.
func (l layout) eachRepeatedMention(ctx context.Context, visit corpus.TokenVisitor) {
	words := make([]int32, l.Rows())
	mentions := make([]int32, l.Rows())
	l.EachToken(ctx, func(doc, term int32, count int) {
		if g := &l.Groups[l.GroupOf(term)]; g.Linked {
			mentions[doc] += int32(count)
		} else if g.Type == l.Words {
			words[doc] += int32(count)
		}
	})
	l.EachToken(ctx, func(doc, term int32, count int) {
		if !l.Groups[l.GroupOf(term)].Linked {
			return
		}
		if repeats := int(l.Tuning.MentionWeight*float64(words[doc])/float64(mentions[doc])) - 1; repeats > 0 {
			visit(doc, term, repeats*count)
		}
	})
}

// links lays out the selected links, as many times as each counts.
func (l layout) links(ctx context.Context, isHeldOut func(models.Edge) bool) (fitted, heldOut linkSet) {
	fittedLinks := make([]corpus.Link, 0, l.LinkCopies)
	var heldOutLinks []corpus.Link
	l.EachLink(ctx, func(e models.Edge, link corpus.Link) {
		if !l.SelectsLink(e) {
			return
		}
		// Symmetric pairs are stored in order of id, which the model must not learn.
		if l.Graph.Relations[e.Relation].Symmetric && l.Random(corpus.Orientation).Edge(e) < 0.5 {
			slices.Reverse(link[:])
		}
		list := &fittedLinks
		if isHeldOut != nil && isHeldOut(e) {
			list = &heldOutLinks
		}
		for range l.Copies(e) {
			*list = append(*list, link)
		}
	})
	return l.linkSet(ctx, fittedLinks), l.linkSet(ctx, heldOutLinks)
}

func (l layout) linkSet(ctx context.Context, links []corpus.Link) (set linkSet) {
	if len(links) == 0 {
		return set
	}
	var places [2][]uint32
	parallel.Each(l.Workers(), len(set), func(_, side int) { set[side], places[side] = l.ends(ctx, links, side) })
	for i := range links {
		corpus.Poll(ctx, i)
		source := places[corpus.Source][i]
		target := places[corpus.Target][i]
		set[corpus.Source].Docs[source] = target
		set[corpus.Target].Docs[target] = source
	}
	return set
}

// ends lays out one side's ends in order of row, and returns the place of each link's.
func (l layout) ends(ctx context.Context, links []corpus.Link, side int) (set tokenSet, places []uint32) {
	degrees := make([]int, l.Rows())
	for _, link := range links {
		degrees[link[side]]++
	}
	parts := l.parts(len(links))
	partOf := l.partition(degrees, parts)
	stripOf := func(row int) int { return int(partOf[row])*len(l.Groups) + l.GroupOf(int32(row)) }
	sizes := make([]int, parts*len(l.Groups))
	for row, degree := range degrees {
		sizes[stripOf(row)] += degree
	}
	set, interleavers := l.allocate(sizes)

	// A counting sort: the places that are left for row r start at sorted[next[r]].
	sorted := make([]uint32, 0, len(links))
	next := make([]int32, l.Rows())
	for row, degree := range degrees {
		next[row] = int32(len(sorted))
		for range degree {
			at := interleavers[stripOf(row)].place()
			set.Terms[at] = uint32(row * l.stride)
			sorted = append(sorted, uint32(at))
		}
	}
	places = make([]uint32, len(links))
	for i, link := range links {
		corpus.Poll(ctx, i)
		places[i] = sorted[next[link[side]]]
		next[link[side]]++
	}
	return set, places
}

// page is some consecutive rows of one group: a job in a pass over all the counts.
type page struct{ group, first, end int }

func (l layout) pages() (pages []page) {
	const countsPerPage = 1 << 18
	rows := countsPerPage / l.stride
	for i, g := range l.Groups {
		end := g.First + len(g.Nodes)
		for first := g.First; first < end; first += rows {
			pages = append(pages, page{i, first, min(first+rows, end)})
		}
	}
	return pages
}
