package bulk

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/kgdb/kgdb/internal/parallel"
	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/spill"
	"github.com/kgdb/kgdb/storage/internal/task"
)

const (
	partitions = 32
	// logWorkers bounds the logs that are interned at once, so that each has a large table.
	logWorkers = 4
)

// interner numbers the texts of a batch. Equal texts get equal numbers, unless a
// single partition's are more than memory holds. The merge of names sees to those.
type interner struct {
	space *spill.Space
	seed  maphash.Seed
	// logs has the deferred texts, and numbers the numbers that they get in the end.
	logs, numbers *spill.Store
	partitions    [partitions]partition
	// count comes last, away from what workers only read.
	count atomic.Uint32
}

// partition holds the texts whose hashes end in its number.
type partition struct {
	sync.Mutex
	table textTable
	// log is nil until the table is full. Then it gets every text that the table lacks.
	log    *spill.Writer
	logged int
	// numbers has the number of each text in the log, in blocks of equal size.
	numbers []spill.Block
	_       cpu.CacheLinePad
}

func newInterner(space *spill.Space) *interner {
	return &interner{space: space, seed: maphash.MakeSeed(), logs: space.NewStore(), numbers: space.NewStore()}
}

// pendingTexts wait for their numbers.
type pendingTexts struct {
	bytes       []byte
	byPartition [partitions][]hashedText
	numbers     []uint32
	count       uint32
}

// add returns the index that text will have in the result of resolve, and its copy.
func (in *interner) add(p *pendingTexts, text []byte) (index uint32, copied []byte) {
	hash := maphash.Bytes(in.seed, text)
	start := len(p.bytes)
	p.bytes = append(p.bytes, text...)
	list := &p.byPartition[hash%partitions]
	*list = append(*list, hashedText{hash, uint32(start), uint32(len(p.bytes)), p.count})
	p.count++
	return p.count - 1, p.bytes[start:]
}

// logRange is some consecutive texts in the log of a partition.
type logRange struct{ partition, first, count int }

// placeholder turns the index of a deferred text, among those of one call of
// resolve, into what stands for its number, and back.
func placeholder(index uint32) uint32 { return math.MaxUint32 - index }

// resolve empties p. It returns the numbers of its texts in the order of add, valid
// until the next call, and where those have gone that got only a placeholder.
func (in *interner) resolve(p *pendingTexts) (numbers []uint32, deferred []logRange) {
	p.numbers = append(p.numbers[:0], make([]uint32, p.count)...)
	var placeholders uint32
	in.eachLocked(p, func(i int) {
		missing, first := in.resolveIn(&in.partitions[i], p, p.byPartition[i])
		for _, text := range missing {
			p.numbers[text.index] = placeholder(placeholders)
			placeholders++
		}
		if len(missing) > 0 {
			deferred = append(deferred, logRange{i, first, len(missing)})
		}
	})
	p.bytes = p.bytes[:0]
	p.count = 0
	return p.numbers, deferred
}

// eachLocked visits each partition that p has texts for, holding its lock. It puts off
// those that another worker holds: two that waited for each other would form a convoy.
func (in *interner) eachLocked(p *pendingTexts, visit func(i int)) {
	const roundsWithoutWaiting = 2
	try := func(i int, mustWait bool) {
		part := &in.partitions[i]
		if mustWait {
			part.Lock()
		} else if !part.TryLock() {
			return
		}
		defer part.Unlock()
		visit(i)
		p.byPartition[i] = p.byPartition[i][:0]
	}
	for round := range roundsWithoutWaiting + 1 {
		for i := range p.byPartition {
			if len(p.byPartition[i]) > 0 {
				try(i, round == roundsWithoutWaiting)
			}
		}
	}
}

// resolveIn returns the texts that it has logged, and the index of the first in the log.
func (in *interner) resolveIn(part *partition, p *pendingTexts, texts []hashedText) (missing []hashedText, first int) {
	if part.log == nil && part.table.bytesWith(texts) <= in.space.Share(stageParts*partitions) {
		before := part.table.bytes()
		part.table.intern(p.bytes, texts, p.numbers, &in.count)
		in.space.Use(part.table.bytes() - before)
		return nil, 0
	}
	if part.log == nil {
		part.log = in.logs.NewWriter()
	}
	missing = part.table.lookUp(p.bytes, texts, p.numbers)
	for _, text := range missing {
		part.log.Buffer = codec.AppendText(part.log.Buffer, p.bytes[text.start:text.end])
		part.log.EndRecord()
	}
	part.logged += len(missing)
	return missing, part.logged - len(missing)
}

// finish numbers the deferred texts. It hands every table to take, on several
// goroutines, and forgets it.
func (in *interner) finish(work task.Task, take func(*textTable)) {
	const stepsPerText = 16
	parallel.Each(work.Workers(stepsPerText*int(in.count.Load())), partitions, func(_, i int) {
		take(&in.partitions[i].table)
		in.partitions[i].table = textTable{}
	})
	interners := make([]logInterner, min(max(work.Threads, 1), logWorkers))
	parallel.Each(len(interners), partitions, func(worker, i int) {
		if part := &in.partitions[i]; part.log != nil {
			interners[worker].run(work, in, part, in.space.Share(stageParts*len(interners)), take)
		}
	})
	in.logs.Close()
}

// numberBytes is the size of a stored number.
const numberBytes = 4

// numbersPerBlock keeps blocks small, since a reader holds one of each partition.
func (in *interner) numbersPerBlock() int { return in.space.BlockSize() / 4 / numberBytes }

// logInterner interns one log after another, in the same memory.
type logInterner struct {
	table   textTable
	texts   []hashedText
	numbers []uint32
}

// run starts the table afresh whenever it would pass limit.
func (l *logInterner) run(work task.Task, in *interner, part *partition, limit int, take func(*textTable)) {
	blockSize := numberBytes * in.numbersPerBlock()
	var encoded []byte
	for log := part.log.Finish(); log.More(); log.Rest = nil {
		work.Check()
		l.hash(in.seed, log.Rest)
		if l.table.bytesWith(l.texts)+sortBytesPerName*l.table.places.Len() > limit {
			take(&l.table)
			l.table.reset()
		}
		before := l.table.bytes()
		l.table.intern(log.Rest, l.texts, l.numbers, &in.count)
		in.space.Use(l.table.bytes() - before)
		for _, number := range l.numbers {
			if encoded = binary.LittleEndian.AppendUint32(encoded, number); len(encoded) == blockSize {
				part.numbers = append(part.numbers, in.numbers.Put(encoded))
				encoded = encoded[:0]
			}
		}
	}
	part.numbers = append(part.numbers, in.numbers.Put(encoded))
	take(&l.table)
	l.table.reset()
}

// hash lists the texts in a block of a log.
func (l *logInterner) hash(seed maphash.Seed, block []byte) {
	l.texts = l.texts[:0]
	for rest := codec.Decoder(block); len(rest) > 0; {
		text := rest.Text()
		end := len(block) - len(rest)
		l.texts = append(l.texts, hashedText{maphash.Bytes(seed, text), uint32(end - len(text)), uint32(end), uint32(len(l.texts))})
	}
	l.numbers = slices.Grow(l.numbers[:0], len(l.texts))[:len(l.texts)]
}

// numberReader reads the numbers of deferred texts. Segments are read in nearly
// the order in which they were logged, so it keeps the last block of each partition.
type numberReader [partitions]struct {
	block        int
	data, buffer []byte
}

// appendRange appends the numbers of some texts.
func (r *numberReader) appendRange(dst []uint32, in *interner, texts logRange) []uint32 {
	last := &r[texts.partition]
	perBlock := in.numbersPerBlock()
	for next, end := texts.first, texts.first+texts.count; next < end; {
		block := next / perBlock
		if last.data == nil || last.block != block {
			last.block = block
			last.data = in.numbers.Get(in.partitions[texts.partition].numbers[block], &last.buffer)
		}
		for start := block * perBlock; next < min(end, start+perBlock); next++ {
			dst = append(dst, binary.LittleEndian.Uint32(last.data[numberBytes*(next-start):]))
		}
	}
	return dst
}
