package main

import (
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/kgdb/kgdb/bench/internal/harness"
)

// trainMallet imports a document a line, and then measures train-topics alone.
func trainMallet(text string, flags ...string) (harness.Usage, error) {
	mallet, err := harness.Peer("mallet", "conda install -c conda-forge mallet")
	if err != nil {
		return harness.Usage{}, err
	}
	imported := text + ".mallet"
	_, err = harness.Run(exec.Command(mallet, "import-file", "--input", text, "--output", imported, "--keep-sequence", "--preserve-case",
		"--line-regex", "^(.*)$", "--name", "0", "--label", "0", "--data", "1", "--token-regex", `\S+`))
	if err != nil {
		return harness.Usage{}, err
	}
	train := []string{"train-topics", "--input", imported, "--num-threads", fmt.Sprint(threads), "--show-topics-interval", "0"}
	return harness.Run(exec.Command(mallet, append(train, flags...)...))
}

func runMallet(c corpus, topics int) (result, error) {
	// MALLET's alpha is the sum over the topics.
	flags := fmt.Sprintf("--num-topics %d --num-iterations %d --alpha %v --beta %v --optimize-interval 0 --random-seed 1",
		topics, sweeps, alpha*float64(topics), gamma)
	usage, err := trainMallet(c.text, strings.Fields(flags)...)
	if err != nil {
		return result{}, err
	}
	r := result{took: usage.Wall, peak: harness.Bytes(usage.Peak)}
	_, last, _ := strings.Cut(usage.Stderr, fmt.Sprintf("<%d> LL/token:", sweeps))
	_, err = fmt.Sscan(last, &r.likelihood)
	return r, err
}

// runTomotopy takes the time that the command reports, which leaves out reading the documents.
func (s *suite) runTomotopy(c corpus, topics int) (r result, err error) {
	command := append(strings.Fields(s.tomotopy), c.text)
	command = append(command, strings.Fields(fmt.Sprint(topics, sweeps, alpha, gamma, threads))...)
	usage, err := harness.Run(exec.Command(command[0], command[1:]...))
	if err != nil {
		return r, err
	}
	var seconds float64
	_, err = fmt.Sscan(usage.Stdout, &seconds, &r.likelihood)
	r.took = time.Duration(seconds * float64(time.Second))
	return r, err
}
