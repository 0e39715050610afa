package synth

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"strings"
)

// The awkward graphs use the names and the commonest relations of Graph, so that one statement fits them all.

// ManyRelations is Graph with 5,000 relations.
func ManyRelations(w *bufio.Writer, triples int, seed uint64) { writeSkewed(w, triples, 5000, seed) }

// Hub joins node 0 to size other nodes by relation 0. A tenth of those have an edge of relation 1 to one of a hundred.
func Hub(w *bufio.Writer, size int, seed uint64) {
	names, random := NewNames(seed), rand.New(rand.NewPCG(seed, 2))
	for spoke := 1; spoke <= size; spoke++ {
		writeTriple(w, names.Node(0), 0, names.Node(spoke))
		if spoke%10 == 1 {
			writeTriple(w, names.Node(spoke), 1, names.Node(1+random.IntN(100)))
		}
	}
}

// Chain joins each of size nodes to the next by relation 0. Every tenth also skips a node, by relation 1.
func Chain(w *bufio.Writer, size int, seed uint64) {
	names := NewNames(seed)
	for node := range size - 1 {
		writeTriple(w, names.Node(node), 0, names.Node(node+1))
		if node%10 == 1 && node+2 < size {
			writeTriple(w, names.Node(node), 1, names.Node(node+2))
		}
	}
}

// LongNames is a skewed graph of ten relations whose nodes are named by LongNode.
func LongNames(w *bufio.Writer, triples int, seed uint64) {
	names, nodes := NewNames(seed), uint64(Nodes(triples))
	for _, triple := range drawTriples(triples, 10, rand.New(rand.NewPCG(seed, 3))) {
		writeTriple(w, names.LongNode(int(triple/nodes%nodes)), int(triple/nodes/nodes), names.LongNode(int(triple%nodes)))
	}
}

// LongNode is Node with 2,000 bytes that all nodes share put before the name.
func (n *Names) LongNode(rank int) string {
	return strings.Replace(n.Node(rank), ":", ":"+strings.Repeat("very_long_", 200), 1)
}

// Documents writes size lines of eight words, each line drawn from one of 16 topics.
func Documents(w *bufio.Writer, size int, seed uint64) {
	const topics, length = 16, 8
	names, random, word := NewNames(seed), rand.New(rand.NewPCG(seed, 4)), newZipf(vocabulary, 1)
	words := make([]string, length)
	for range size {
		shift := random.IntN(topics) * vocabulary / topics
		for i := range words {
			words[i] = names.Word(shift + word.draw(random))
		}
		_, _ = fmt.Fprintln(w, strings.Join(words, " "))
	}
}

func writeTriple(w *bufio.Writer, source string, relation int, target string) {
	_, _ = fmt.Fprintf(w, "%s\t%s\t%s\n", source, Relation(relation), target)
}
