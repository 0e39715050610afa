// Package synth generates the benchmarks' graphs from a seed: a skewed knowledge graph of any size, and awkward shapes.
package synth

import (
	"bufio"
	"errors"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"slices"
)

// A Shape writes a data file of a size. Errors stay in the writer until it is flushed.
type Shape func(w *bufio.Writer, size int, seed uint64)

// Ensure writes the shape to path, unless that file exists already.
func Ensure(path string, shape Shape, size int, seed uint64) error {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := os.Create(path + ".part")
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(file, 1<<20)
	shape(w, size, seed)
	if err := errors.Join(w.Flush(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// Nodes returns how many nodes a Graph of that many triples draws from. A few of the rarest get no edge.
func Nodes(triples int) int { return max(triples/5, 10) }

// Graph writes distinct triples as shuffled TSV. Sources, targets and 200 relations are drawn with
// probability rank^-0.6, rank^-0.8 and rank^-1.
func Graph(w *bufio.Writer, triples int, seed uint64) { writeSkewed(w, triples, 200, seed) }

func writeSkewed(w *bufio.Writer, triples, relations int, seed uint64) {
	names, nodes := NewNames(seed), uint64(Nodes(triples))
	labels := make([]string, relations)
	for rank := range labels {
		labels[rank] = "\t" + Relation(rank) + "\t"
	}
	var line []byte
	for _, triple := range drawTriples(triples, relations, rand.New(rand.NewPCG(seed, 1))) {
		line = names.appendNode(line[:0], int(triple/nodes%nodes))
		line = append(line, labels[triple/nodes/nodes]...)
		line = append(names.appendNode(line, int(triple%nodes)), '\n')
		_, _ = w.Write(line)
	}
}

// drawTriples returns each triple as a number whose digits, in base Nodes, are relation, source and target.
func drawTriples(count, relations int, random *rand.Rand) []uint64 {
	nodes := Nodes(count)
	relation, source, target := newZipf(relations, 1), newZipf(nodes, 0.6), newZipf(nodes, 0.8)
	triples := make([]uint64, 0, count)
	for len(triples) < count {
		for len(triples) < count {
			triples = append(triples, uint64((relation.draw(random)*nodes+source.draw(random))*nodes+target.draw(random)))
		}
		slices.Sort(triples)
		triples = slices.Compact(triples)
	}
	random.Shuffle(count, func(i, j int) { triples[i], triples[j] = triples[j], triples[i] })
	return triples
}

// zipf holds the running sums of rank^-exponent. The standard library's Zipf needs an exponent above 1.
type zipf []float64

func newZipf(n int, exponent float64) zipf {
	sums, total := make(zipf, n), 0.0
	for i := range sums {
		total += math.Pow(float64(i+1), -exponent)
		sums[i] = total
	}
	return sums
}

func (z zipf) draw(random *rand.Rand) int {
	rank, _ := slices.BinarySearch(z, random.Float64()*z[len(z)-1])
	return rank
}
