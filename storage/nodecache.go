package storage

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/kgdb/kgdb/storage/internal/memory"
)

// nodeCache holds the types and texts of committed nodes by id, so that a result
// costs one cache miss for each node instead of a search, and their ids by name
// (nametable.go). It serves the snapshots of one generation, the newest that has asked.
type nodeCache struct {
	current atomic.Pointer[cachedNodes]
	// textsAsked counts the texts that have been read without it.
	textsAsked atomic.Int64

	mu    sync.Mutex
	share memory.Share
}

// cachedNodes only grows, since no node changes within a generation.
type cachedNodes struct {
	generation uint64
	growing    sync.Mutex
	types      atomic.Pointer[[]TypeID]
	pages      atomic.Pointer[[]textPage]
	textBytes  int64 // guarded by nodeCache.mu
	names      atomic.Pointer[nameTable]
	searches   int // for names that the table lacks; guarded by growing
}

const (
	textsPerPage = 64
	// pagesPerRead share the cost of a search and of a visit to the file.
	pagesPerRead  = 16
	textPageBytes = int64(unsafe.Sizeof(textPage{}))
)

// textPage holds the texts of some nodes with consecutive ids, ready to be handed out.
type textPage struct {
	texts          string
	claimed, ready atomic.Bool
	starts         [textsPerPage + 1]uint16
}

func (c *nodeCache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.current.Store(nil)
	c.textsAsked.Store(0)
	c.share.Set(0)
}

// find returns what is cached for s's generation, or nil.
func (c *nodeCache) find(s *session) *cachedNodes {
	if cached := c.current.Load(); cached != nil && cached.generation == s.now.generation {
		return cached
	}
	return nil
}

// open is find, but starts afresh if s's generation is committed and the newest.
func (c *nodeCache) open(s *session) *cachedNodes {
	if cached := c.find(s); cached != nil || s.now.generation != s.base.generation {
		return cached
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.current.Load(); old == nil || old.generation < s.now.generation {
		c.current.Store(&cachedNodes{generation: s.now.generation})
		c.textsAsked.Store(0)
		c.share.Set(0)
	}
	return c.find(s)
}

// admit reports whether cached may hold that many more bytes.
func (c *nodeCache) admit(cached *cachedNodes, bytes int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.current.Load() == cached && c.share.Try(int64(bytes))
}

// knownTypes returns the types of the first committed nodes, as far as they are cached.
func (c *nodeCache) knownTypes(s *session) []TypeID {
	if cached := c.find(s); cached != nil {
		if types := cached.types.Load(); types != nil {
			known := min(len(*types), int(s.base.nodes.bound))
			return (*types)[:known:known]
		}
	}
	return nil
}

// allTypes returns the types of all committed nodes, and caches them if they fit.
func (c *nodeCache) allTypes(s *session, texts textReader) []TypeID {
	cached := c.open(s)
	if cached == nil {
		cached = new(cachedNodes) // which admit refuses
	}
	cached.growing.Lock()
	defer cached.growing.Unlock()
	var old []TypeID
	if known := cached.types.Load(); known != nil {
		old = *known
	}
	bound := s.base.nodes.bound
	if len(old) >= int(bound) {
		return old[:bound:bound]
	}
	types := append(old, make([]TypeID, int(bound)-len(old))...) //nolint:gocritic // readers of old keep their length
	texts.scan(NodeID(len(old)), bound, withoutLongNames, func(node Node) bool {
		types[node.ID] = node.Type
		return true
	})
	if grown := cap(types) - cap(old); grown == 0 || c.admit(cached, 4*grown) {
		cached.types.Store(&types)
	}
	return types[:bound:bound]
}

// textPages is the cached texts as one transaction sees them.
type textPages struct {
	pages []textPage
	bound NodeID
}

func (c *nodeCache) textPages(s *session) textPages {
	if cached := c.find(s); cached != nil {
		if pages := cached.pages.Load(); pages != nil {
			return textPages{*pages, s.base.nodes.bound}
		}
	}
	return textPages{}
}

// text returns "" unless n is on a page that is ready. A long text is on none.
func (p textPages) text(n NodeID) string {
	if n >= p.bound || int(n/textsPerPage) >= len(p.pages) {
		return ""
	}
	page := &p.pages[n/textsPerPage]
	if !page.ready.Load() {
		return ""
	}
	return page.texts[page.starts[n%textsPerPage]:page.starts[n%textsPerPage+1]]
}

// readPages fills n's page and those around it, unless that has been tried. A page
// must be full of committed nodes, and find room.
func (c *nodeCache) readPages(d *dictionary, n NodeID) {
	number := int(n / textsPerPage)
	fullPages := int(d.s.base.nodes.bound / textsPerPage)
	cached := c.open(d.s)
	if cached == nil || number >= fullPages {
		return
	}
	list := cached.pages.Load()
	if list == nil || number >= len(*list) {
		if list = c.makePages(cached, fullPages); list == nil {
			return
		}
	}
	pages := (*list)[:min(len(*list), fullPages)]
	claim := func(i int) bool { return i < len(pages) && !pages[i].claimed.Swap(true) }
	if !claim(number) {
		return
	}
	first, end := number, number+1
	for first%pagesPerRead != 0 && claim(first-1) {
		first--
	}
	for end%pagesPerRead != 0 && claim(end) {
		end++
	}
	c.fill(cached, pages[first:end], d, NodeID(first*textsPerPage))
}

// makePages starts an empty list of pages, once enough texts have been asked for
// to pay for filling it. A process that asks one question is quicker without.
func (c *nodeCache) makePages(cached *cachedNodes, count int) *[]textPage {
	const fewTexts = 256
	if c.textsAsked.Add(1) < int64(fewTexts+count) {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if pages := cached.pages.Load(); pages != nil && len(*pages) >= count {
		return pages
	}
	if c.current.Load() != cached {
		return nil
	}
	c.textsAsked.Store(0)
	cached.pages.Store(nil)
	c.share.Set(c.share.Held() - cached.textBytes)
	cached.textBytes = 0
	count += count/8 + 16 // for the nodes to come
	bytes := int64(count) * textPageBytes
	if !c.share.Allows(2*bytes) || !c.share.Try(bytes) {
		return nil
	}
	cached.textBytes = bytes
	pages := make([]textPage, count)
	clear(pages) // Fresh memory that is read before it is written faults twice.
	cached.pages.Store(&pages)
	return &pages
}

// fill reads the texts of consecutive pages, which start at that node.
func (c *nodeCache) fill(cached *cachedNodes, pages []textPage, d *dictionary, first NodeID) {
	var buffer [4096]byte
	texts, next := buffer[:0], first
	// skipTo ends the texts of the nodes before n. Those that have had none stay empty.
	skipTo := func(n NodeID) {
		for ; next < n; next++ {
			page := &pages[(next-first)/textsPerPage]
			page.starts[next%textsPerPage+1] = uint16(len(texts))
			if (next+1)%textsPerPage == 0 {
				c.publish(cached, page, texts)
				texts = texts[:0]
			}
		}
	}
	end := first + NodeID(len(pages)*textsPerPage)
	d.texts().sweep(first, end, func(node Node) {
		skipTo(node.ID)
		if typ := d.catalog.Type(node.Type).Name; typ == "" {
			texts = append(texts, node.Name...)
		} else if len(typ) <= groupSize {
			texts = append(append(append(texts, typ...), ':'), node.Name...)
		}
	})
	skipTo(end)
}

// publish makes a page ready, if its texts find room.
func (c *nodeCache) publish(cached *cachedNodes, page *textPage, texts []byte) {
	c.mu.Lock()
	fits := c.current.Load() == cached && c.share.Try(int64(len(texts)))
	if fits {
		cached.textBytes += int64(len(texts))
	}
	c.mu.Unlock()
	if fits {
		page.texts = string(texts)
		page.ready.Store(true)
	}
}
