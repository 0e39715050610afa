// Command generate writes one of the benchmarks' seeded data files.
//
//	go run ./generate -size 5000000 graph.tsv
package main

import (
	"flag"
	"log"

	"github.com/kgdb/kgdb/bench/internal/synth"
)

func main() {
	log.SetFlags(0)
	name := flag.String("shape", "graph", "graph, relations, hub, chain, longnames or documents")
	size := flag.Int("size", 5_000_000, "triples, or spokes, nodes or documents")
	seed := flag.Uint64("seed", 1, "the same seed gives the same file")
	flag.Parse()
	shape := map[string]synth.Shape{
		"graph": synth.Graph, "relations": synth.ManyRelations, "hub": synth.Hub,
		"chain": synth.Chain, "longnames": synth.LongNames, "documents": synth.Documents,
	}[*name]
	if shape == nil || flag.NArg() != 1 {
		log.Fatal("usage: generate [-shape NAME] [-size N] [-seed N] FILE (an existing FILE is kept); -help lists the shapes")
	}
	if err := synth.Ensure(flag.Arg(0), shape, *size, *seed); err != nil {
		log.Fatal(err)
	}
}
