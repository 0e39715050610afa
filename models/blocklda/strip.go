package blocklda

// strip is a run of tokens that share a vocabulary, and that one goroutine
// samples in order.
type strip struct {
	// docs and terms hold where each token's rows of counts start. They have
	// room for a batch past their ends, which the kernel prefetches.
	docs, terms []uint32
	topics      []uint16
	group       int // of the terms
}

// width is how many of the strip's tokens are drawn together. They do not see
// each other's topics, so they are a small share of it, and a small corpus is
// sampled exactly.
func (s *strip) width() int { return max(1, min(len(s.topics)/128, batchSize)) }

// tokens is strips laid end to end, and sorted into cells: a thread's jobs.
type tokens struct {
	strip
	cells [][]*strip
}

// dealer gives out the places of one strip. It fills the first place of every
// batch, then the second, and so on. A batch then holds tokens that came far
// apart, while each document's row stays in the cache from one batch to the next.
type dealer struct{ first, end, width, next int }

func (d *dealer) deal() int {
	if d.next >= d.end {
		d.first++
		d.next = d.first
	}
	d.next += d.width
	return d.next - d.width
}

// layOut makes room for strips of these sizes, which are listed by cell and
// then by group, and returns their dealers in that order.
func layOut(sizes []int, groups int) (tokens, []dealer) {
	total := sumOf(sizes)
	all := strip{docs: make([]uint32, total, total+batchSize), terms: make([]uint32, total, total+batchSize), topics: make([]uint16, total)}
	cells, dealers, first := make([][]*strip, len(sizes)/groups), make([]dealer, len(sizes)), 0
	for i, size := range sizes {
		if end := first + size; size > 0 {
			s := &strip{all.docs[first:end], all.terms[first:end], all.topics[first:end], i % groups}
			cells[i/groups], dealers[i], first = append(cells[i/groups], s), dealer{first, end, s.width(), first}, end
		}
	}
	return tokens{all, cells}, dealers
}

func sumOf[N int | int32](counts []N) (sum N) {
	for _, count := range counts {
		sum += count
	}
	return sum
}
