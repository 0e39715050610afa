package storage

import "sync/atomic"

const textsPerPage = 16

// textPage holds the texts of some committed nodes with consecutive ids, ready
// to be handed out. They never change, so every snapshot of a file shares them,
// and a result costs one cache miss for each node instead of a search.
type textPage struct {
	texts          string
	starts         [textsPerPage + 1]uint16
	claimed, ready atomic.Bool
}

const textPageBytes = 64

// cachedText returns "" for a node that is long, or not on a full page of committed nodes.
func (tx *Tx) cachedText(n NodeID) string {
	number, i := int(n/textsPerPage), n%textsPerPage
	full := int(tx.base.nodeBound / textsPerPage)
	if number >= full {
		return ""
	}
	pages := tx.store.texts.Load()
	if pages == nil && tx.store.textsAsked.Add(1) < int64(warmAfter+full/4) { // too few to pay for whole pages
		return ""
	}
	if pages == nil || number >= len(*pages) {
		if !tx.store.fits(2 * int64(full) * textPageBytes) {
			return ""
		}
		pages = new(make([]textPage, full+full/8+64))
		tx.store.texts.Store(pages)
		tx.store.cached.Add(int64(len(*pages)) * textPageBytes)
	}
	page := &(*pages)[number]
	if !page.ready.Load() {
		if page.claimed.Swap(true) {
			return ""
		}
		tx.fillTextPage(page, n-i)
	}
	return page.texts[page.starts[i]:page.starts[i+1]]
}

func (tx *Tx) fillTextPage(page *textPage, first NodeID) {
	var buffer [1024]byte
	texts := buffer[:0]
	tx.eachNode(first, first+textsPerPage, withoutLongNames, func(node Node) bool {
		if node.Name != nil && len(tx.types[node.Type].Name) <= groupSize {
			texts = tx.AppendText(texts, node)
		}
		page.starts[node.ID-first+1] = uint16(len(texts))
		return true
	})
	for i := range textsPerPage {
		page.starts[i+1] = max(page.starts[i], page.starts[i+1])
	}
	page.texts = string(texts)
	page.ready.Store(true)
	tx.store.cached.Add(int64(len(texts)))
}
