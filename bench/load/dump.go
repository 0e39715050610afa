package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/kgdb/kgdb/bench/internal/harness"
	"github.com/kgdb/kgdb/bench/internal/synth"
)

// dump compares a load with the gzip program, and with kgdb's own, faster decompressor doing nothing else.
func (s *suite) dump() error {
	path, err := s.ensure("dump.csv.gz", synth.Gzipped(nellDump), s.rows)
	if err != nil {
		return err
	}
	var textBytes int64
	costs, err := s.medians(
		func() (harness.Usage, error) { return s.load(path, "") },
		func() (harness.Usage, error) { return harness.Run(exec.Command("gzip", "-t", path)) },
		func() (usage harness.Usage, err error) {
			start := time.Now()
			textBytes, err = inflate(path)
			return harness.Usage{Wall: time.Since(start)}, err
		})
	if err != nil {
		return err
	}
	fmt.Printf("%s%s of text; peak memory %s\n\n", costs[0].Stderr, harness.Bytes(textBytes), harness.Bytes(costs[0].Peak))
	return harness.WriteRatios(os.Stdout, []harness.Ratio{
		harness.Compare("LOAD the dump", "gzip -t", costs[0].Wall, costs[1].Wall, 0.7),
		harness.Compare("LOAD the dump", "klauspost/compress alone", costs[0].Wall, costs[2].Wall, 0.7),
	})
}

func inflate(path string) (int64, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	text, err := gzip.NewReader(bufio.NewReaderSize(file, 64<<10))
	if err != nil {
		return 0, err
	}
	return io.Copy(io.Discard, text)
}

const dumpHeader = "Entity\tRelation\tValue\tIteration of Promotion\tProbability\tSource\tEntity literalStrings\tValue literalStrings\t" +
	"Best Entity literalString\tBest Value literalString\tCategories for Entity\tCategories for Value\tCandidate Source\n"

// nellDump imitates the beliefs file: most rows give an entity's category, and most of the bytes are the URL-encoded
// evidence in the last column.
func nellDump(w *bufio.Writer, rows int, seed uint64) {
	names, random := synth.NewNames(seed), rand.New(rand.NewPCG(seed, 5))
	_, _ = w.WriteString(dumpHeader)
	for range rows {
		entity := names.Node(random.IntN(rows))
		category, name, _ := strings.Cut(entity, ":")
		relation, value := "generalizations", "concept:"+category
		switch dice := random.IntN(100); {
		case dice < 15:
			relation, value = "concept:haswikipediaurl", "http://en.wikipedia.org/wiki/"+strings.ReplaceAll(name, "_", "%20")
		case dice < 30:
			relation, value = "concept:"+synth.Relation(random.IntN(200)), "concept:"+names.Node(random.IntN(rows/10+1))
		}
		spaced, iteration := strings.ReplaceAll(name, "_", " "), random.IntN(1115)
		source := fmt.Sprintf("MBL-%s-From ErrorBasedIntegrator (CPL(%s,%s))", stamp(random, iteration), name, category)
		_, _ = fmt.Fprintf(w, "concept:%s\t%s\t%s\t%d\t%v\t%s\t%q %q \t\t%s\t\t concept:%s\t\t%s\n", entity, relation, value, iteration,
			0.9+random.Float64()/10, url.QueryEscape(source), spaced, strings.ToUpper(spaced), spaced, category,
			url.QueryEscape(evidence(names, random, name, category)))
	}
}

func stamp(random *rand.Rand, iteration int) string {
	at := time.Unix(1_262_304_000+int64(iteration)*240_000+random.Int64N(3)*1000, 0)
	return fmt.Sprintf("Iter:%d-%s", iteration, at.UTC().Format("2006/01/02-15:04:05"))
}

func evidence(names *synth.Names, random *rand.Rand, name, category string) string {
	var text strings.Builder
	for range 1 + random.IntN(3) {
		fmt.Fprintf(&text, "[CPL-%s-<token=%s,%s>-", stamp(random, random.IntN(1115)), name, category)
		for range 1 + random.IntN(5) {
			fmt.Fprintf(&text, "%s of the %s _\t", names.Word(random.IntN(300)), names.Word(random.IntN(4096)))
		}
		text.WriteString("]")
	}
	return text.String()
}
