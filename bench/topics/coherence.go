package main

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kgdb/kgdb/bench/internal/harness"
)

const coherenceTopics, topWords, minCount = 40, 10, 5

// coherence compares kgdb's default training with MALLET's 1,000 sweeps and learned
// priors, on the same tokens. It measures both itself, and takes neither's word.
func (s *suite) coherence() error {
	loads := [][2]string{
		{"newsgroups", fmt.Sprintf("LOAD %s FORMAT lines WITH (stopwords = none)", quote(filepath.Join(s.data, "newsgroups/docs.txt.gz")))},
		{"ACL titles", fmt.Sprintf("LOAD %s AS paper WITH (fields = (title), text = (title))", quote(filepath.Join(s.data, "aan/papers.tsv.gz")))},
	}
	if s.abstracts != "" {
		loads = append(loads, [2]string{"abstracts", fmt.Sprintf("LOAD %s FORMAT lines", quote(s.abstracts))})
	}
	rows := [][]string{{"Corpus", "kgdb", "Seconds", "MALLET", "Seconds"}}
	for _, load := range loads {
		c, err := s.newWordCorpus(load[0], load[1])
		if err != nil {
			return err
		}
		row := []string{load[0]}
		for _, train := range []func(wordCorpus, int) ([][]string, time.Duration, error){s.kgdbTopics, malletTopics} {
			var npmi, seconds float64
			for seed := 1; seed <= s.seeds; seed++ {
				topics, took, err := train(c, seed)
				if err != nil {
					return err
				}
				npmi += c.npmi(topics) / float64(s.seeds)
				seconds += took.Seconds() / float64(s.seeds)
			}
			row = append(row, fmt.Sprintf("%.3f", npmi), fmt.Sprintf("%.1f", seconds))
		}
		rows = append(rows, row)
	}
	heading("NPMI of the %d likeliest words, %d topics, mean of %d seeds", topWords, coherenceTopics, s.seeds)
	return harness.WriteTable(os.Stdout, rows)
}

// wordCorpus is the words that a model keeps, in kgdb's form and in MALLET's.
type wordCorpus struct {
	database, text string
	documents      int
	// postings has the documents of each word.
	postings map[string]map[string]bool
}

func (s *suite) newWordCorpus(name, load string) (wordCorpus, error) {
	c := wordCorpus{database: filepath.Join(s.dir, name+".words.kgdb"), text: filepath.Join(s.dir, name+".words"), postings: map[string]map[string]bool{}}
	usage, err := harness.Kgdb(s.kgdb, c.database, load,
		fmt.Sprintf("FIND d, w, n WHERE word(d, w, n), (FIND w, sum(?c) AS total WHERE word(_, w, ?c)), ?total >= %d", minCount))
	if err != nil {
		return c, err
	}
	lines := map[string]string{}
	for row := range strings.Lines(usage.Stdout) {
		cells := strings.Split(row, "\t")
		var count int
		if _, err := fmt.Sscan(cells[2], &count); err != nil {
			continue // the header
		}
		document, word := cells[0], cells[1]
		lines[document] += strings.Repeat(word+" ", count)
		if c.postings[word] == nil {
			c.postings[word] = map[string]bool{}
		}
		c.postings[word][document] = true
	}
	c.documents = len(lines)
	return c, os.WriteFile(c.text, []byte(strings.Join(slices.Sorted(maps.Values(lines)), "\n")), 0o600)
}

func (s *suite) kgdbTopics(c wordCorpus, seed int) (topics [][]string, took time.Duration, err error) {
	trained, err := harness.Kgdb(s.kgdb, c.database,
		fmt.Sprintf("CREATE OR REPLACE MODEL m USING BLOCKLDA FROM (word) WITH (topics = %d, min_count = %d, seed = %d)", coherenceTopics, minCount, seed))
	if err != nil {
		return nil, 0, err
	}
	listed, err := harness.Kgdb(s.kgdb, c.database,
		fmt.Sprintf("FIND topic, 0, string_agg(?node, ' ') WHERE (SHOW TOPICS) AS (topic), (SHOW TOPIC topic LIMIT %d)", topWords))
	_, rows, _ := strings.Cut(listed.Stdout, "\n")
	return thirdColumns(rows), trained.Wall, err
}

func malletTopics(c wordCorpus, seed int) (topics [][]string, took time.Duration, err error) {
	file := c.text + ".keys"
	flags := fmt.Sprintf("--num-topics %d --num-iterations 1000 --optimize-interval 10 --num-top-words %d --random-seed %d", coherenceTopics, topWords, seed)
	usage, err := trainMallet(c.text, append(strings.Fields(flags), "--output-topic-keys", file)...)
	if err != nil {
		return nil, 0, err
	}
	keys, err := os.ReadFile(file)
	return thirdColumns(string(keys)), usage.Wall, err
}

func thirdColumns(tsv string) (lists [][]string) {
	for row := range strings.Lines(tsv) {
		lists = append(lists, strings.Fields(strings.Split(row, "\t")[2]))
	}
	return lists
}

// npmi is the mean over all pairs of a topic's words, by the documents that have both. A pair that never meets counts −1.
func (c wordCorpus) npmi(topics [][]string) float64 {
	logShare := func(count int) float64 { return math.Log(float64(count) / float64(c.documents)) }
	var sum, pairs float64
	for _, words := range topics {
		for i, a := range words {
			for _, b := range words[:i] {
				both := 0
				for document := range c.postings[a] {
					if c.postings[b][document] {
						both++
					}
				}
				pairs++
				sum--
				if both > 0 {
					sum += (logShare(len(c.postings[a])) + logShare(len(c.postings[b]))) / logShare(both)
				}
			}
		}
	}
	return sum / pairs
}
