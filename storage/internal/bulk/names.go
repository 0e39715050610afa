package bulk

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"github.com/kgdb/kgdb/internal/prefetch"
	"github.com/kgdb/kgdb/internal/radix"
	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/spill"
	"github.com/kgdb/kgdb/storage/internal/task"
)

// Name is a text of a batch, cut into a type and a name.
type Name struct {
	Type, Name []byte
	// Number is the text's in the batch.
	Number uint32
}

// Compare orders by name, then type.
func (n *Name) Compare(other *Name) int {
	if order := bytes.Compare(n.Name, other.Name); order != 0 {
		return order
	}
	return bytes.Compare(n.Type, other.Type)
}

// Split cuts a text into a type, with which it starts, and a name, with which it ends.
type Split func(text []byte) (typ, name []byte)

// nameRuns holds the texts of a batch in sorted runs. It is safe for concurrent use.
type nameRuns struct {
	space *spill.Space
	store *spill.Store

	mu    sync.Mutex
	runs  []nameCursor
	types map[string]bool
}

// add makes a run of a table's texts.
func (n *nameRuns) add(work task.Task, table *textTable, split Split) {
	if table.places.Len() == 0 {
		return
	}
	n.space.Use(sortBytesPerName * table.places.Len())
	items := make([]nameItem, 0, table.places.Len())
	types := map[string]bool{}
	for place, text := range table.all {
		work.Poll(len(items))
		typ, name := split(text)
		if !types[string(typ)] {
			types[string(typ)] = true
		}
		items = append(items, nameItem{codec.Prefix(name), place, uint16(len(typ)), uint16(len(text) - len(name))})
	}
	s := nameSorter{work: work, table: table}
	s.sort(items, make([]nameItem, len(items)), 0)
	w := n.store.NewWriter()
	for i, item := range items {
		work.Poll(i)
		name := s.nameOf(item)
		w.Buffer = codec.AppendText(codec.AppendText(codec.AppendNumbers(w.Buffer, uint64(name.Number)), name.Type), name.Name)
		w.EndRecord()
	}
	n.addRun(w.Finish(), types)
}

func (n *nameRuns) addRun(run *spill.Reader, types map[string]bool) {
	const typeBytes = 128 // here and in the catalog
	n.mu.Lock()
	defer n.mu.Unlock()
	n.runs = append(n.runs, nameCursor{run: run})
	for typ := range types {
		if !n.types[typ] {
			n.space.Need(typeBytes + 2*len(typ))
			n.types[typ] = true
		}
	}
}

// merge yields all names in order, and gives up the runs.
func (n *nameRuns) merge(yield func(*Name) bool) {
	defer n.store.Close()
	runs := n.runs
	n.runs = nil
	if len(runs) == 0 {
		return
	}
	keys := make([]sortKey, len(runs))
	for i := range runs {
		keys[i] = runs[i].next()
	}
	tree := newLoserTree(keys, func(a, b int) bool {
		return !runs[a].ended && (runs[b].ended || runs[a].Compare(&runs[b].Name) < 0)
	})
	for c := &runs[tree.winner()]; !c.ended && yield(&c.Name); c = &runs[tree.winner()] {
		tree.replace(c.next())
	}
}

// nameCursor is a position in a run of names.
type nameCursor struct {
	Name
	run   *spill.Reader
	ended bool
}

func (c *nameCursor) next() sortKey {
	if !c.run.More() {
		*c = nameCursor{ended: true}
		return lastKey
	}
	c.Number = uint32(c.run.Rest.Number())
	c.Type = c.run.Rest.Text()
	c.Name.Name = c.run.Rest.Text()
	if len(c.run.Rest) > 0 { // The processor does not follow so many runs by itself.
		prefetch.From(&c.run.Rest[0], 128)
	}
	return sortKey{prefixAt(c.Name.Name, 0), prefixAt(c.Name.Name, 8)}
}

// prefixAt returns eight bytes of a name as a number.
func prefixAt(name []byte, depth int) uint64 { return codec.Prefix(name[min(depth, len(name)):]) }

// nameItem stands for a text of a table while that is sorted.
type nameItem struct {
	prefix             uint64
	place              uint32
	typeEnd, nameStart uint16
}

// sortBytesPerName is the size of an item and its spare.
const sortBytesPerName = 2 * 16

type nameSorter struct {
	work        task.Task
	table       *textTable
	comparisons int
}

func (s *nameSorter) nameOf(item nameItem) Name {
	number, text := s.table.entry(item.place)
	return Name{text[:item.typeEnd], text[item.nameStart:], number}
}

// sort orders names that agree in their first depth bytes, and have the next
// eight as their prefixes: by radix while there are many, then by comparison.
func (s *nameSorter) sort(items, spare []nameItem, depth int) {
	const fewNames = 8
	const deepest = 128
	if len(items) < fewNames || depth >= deepest {
		slices.SortFunc(items, s.compare)
		return
	}
	radix.Sort(items, spare, func(item *nameItem) uint64 { return item.prefix }, func(int) { s.work.Check() })
	for len(items) > 0 {
		tied := 1
		for tied < len(items) && items[tied].prefix == items[0].prefix {
			tied++
		}
		if tied > 1 {
			for i := range items[:tied] {
				items[i].prefix = prefixAt(s.nameOf(items[i]).Name, depth+8)
			}
			s.sort(items[:tied], spare[:tied], depth+8)
		}
		items = items[tied:]
	}
}

func (s *nameSorter) compare(a, b nameItem) int {
	if a.prefix != b.prefix {
		return cmp.Compare(a.prefix, b.prefix)
	}
	s.comparisons++
	s.work.Poll(s.comparisons)
	first := s.nameOf(a)
	second := s.nameOf(b)
	return first.Compare(&second)
}
