package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/kgdb/kgdb/bench/internal/harness"
)

// Every contestant runs with these, and learns no prior.
const (
	sweeps, threads = 100, 2
	alpha, gamma    = 0.1, 0.01
)

// corpus is one set of documents in each contestant's form.
type corpus struct {
	name, database string
	bags           string
	text           string // a document a line
}

// result is what one training cost and reached.
type result struct {
	took time.Duration
	peak harness.Bytes
	// likelihood is log p(words, topics) per token.
	likelihood float64
}

// scoreboard collects comparisons.
type scoreboard struct {
	ratios      []harness.Ratio
	likelihoods [][]string
}

func (b *scoreboard) add(work, peer string, ours, theirs result, target float64) {
	b.ratios = append(b.ratios, harness.Compare(work, peer, ours.took, theirs.took, target))
	b.likelihoods = append(b.likelihoods, []string{work, fmt.Sprintf("%.3f", ours.likelihood), peer, fmt.Sprintf("%.3f", theirs.likelihood)})
}

func (b *scoreboard) write() error {
	heading("%d sweeps on %d threads: all of CREATE MODEL in a new process, against the peer's training", sweeps, threads)
	if err := harness.WriteRatios(os.Stdout, b.ratios); err != nil {
		return err
	}
	heading("Log-likelihood per token after those sweeps")
	return harness.WriteTable(os.Stdout, append([][]string{{"Work", "kgdb", "Against", "Its likelihood"}}, b.likelihoods...))
}

// speed compares with both peers at 15 and 100 topics, and the pure Go build with MALLET.
func (s *suite) speed() error {
	news, err := s.newsgroups("speed")
	if err != nil {
		return err
	}
	pureGo, err := harness.BuildKgdb(filepath.Join(s.dir, "purego"), "purego")
	if err != nil {
		return err
	}
	var board scoreboard
	for _, topics := range []int{15, 100} {
		if err := s.race(&board, news, topics, pureGo); err != nil {
			return err
		}
	}
	return board.write()
}

func (s *suite) race(board *scoreboard, c corpus, topics int, pureGo string) error {
	work := fmt.Sprintf("%s, %d topics", c.name, topics)
	ours, mallet, err := s.againstMallet(c, topics)
	if err != nil {
		return err
	}
	board.add(work, "MALLET", ours, mallet, 6)
	if topics == 15 {
		board.ratios = append(board.ratios, harness.Compare(work+", peak memory", "MALLET", ours.peak, mallet.peak, 2))
	}
	if s.tomotopy != "" {
		tomotopy, err := s.runTomotopy(c, topics)
		if err != nil {
			return err
		}
		board.add(work, "tomotopy", ours, tomotopy, 3)
	}
	portable, err := runKgdb(pureGo, c, topics)
	board.add(work+", pure Go", "MALLET", portable, mallet, 1)
	return err
}

// limits covers what suits MALLET's sparse sampler best: many topics, and short documents.
func (s *suite) limits() error {
	news, err := s.newsgroups("limits")
	if err != nil {
		return err
	}
	papers, err := s.yeastPapers()
	if err != nil {
		return err
	}
	var board scoreboard
	for _, job := range []struct {
		corpus
		topics int
	}{{news, 500}, {papers, 15}, {papers, 100}} {
		ours, mallet, err := s.againstMallet(job.corpus, job.topics)
		if err != nil {
			return err
		}
		board.add(fmt.Sprintf("%s, %d topics", job.name, job.topics), "MALLET", ours, mallet, 1)
	}
	return board.write()
}

func (s *suite) againstMallet(c corpus, topics int) (ours, mallet result, err error) {
	if ours, err = runKgdb(s.kgdb, c, topics); err == nil {
		mallet, err = runMallet(c, topics)
	}
	return ours, mallet, err
}

func runKgdb(binary string, c corpus, topics int) (result, error) {
	create := fmt.Sprintf("CREATE MODEL m USING BLOCKLDA FROM (%s) WITH (topics = %d, sweeps = %d, alpha = %v, gamma = %v, min_count = 1)",
		c.bags, topics, sweeps, alpha, gamma)
	usage, err := harness.Run(exec.Command(binary, c.database, "--threads", fmt.Sprint(threads), "-c", create))
	if err != nil {
		return result{}, err
	}
	facts, err := harness.Kgdb(binary, c.database, "DESCRIBE MODEL m", "DROP MODEL m")
	if err != nil {
		return result{}, err
	}
	return result{usage.Wall, harness.Bytes(usage.Peak), parseFigures(facts.Stdout)["log_likelihood"][0]}, nil
}
