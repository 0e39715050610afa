// Command server compares point queries to "kgdb serve" with requests to an
// empty net/http handler. Each server is a process of its own, on loopback, and
// they take turns under the same clients.
//
//	go run ./server -work DIR
package main

import (
	"bufio"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/kgdb/kgdb/bench/internal/harness"
	"github.com/kgdb/kgdb/bench/internal/synth"
)

const seed = 1

type settings struct {
	work                               string
	triples, clients, requests, rounds int
}

func main() {
	log.SetFlags(0)
	var s settings
	flag.StringVar(&s.work, "work", "", "a folder for the graph and the binary, which later runs reuse")
	flag.IntVar(&s.triples, "triples", 1_000_000, "the size of the graph")
	flag.IntVar(&s.clients, "clients", 64, "connections at once")
	flag.IntVar(&s.requests, "requests", 1000, "requests of each client in a round")
	flag.IntVar(&s.rounds, "rounds", 5, "rounds, of which the median counts")
	empty := flag.Bool("empty", false, "be the empty server")
	flag.Parse()
	run := s.compare
	if *empty {
		run = serveEmpty
	} else if s.work == "" {
		log.Fatal("usage: server -work DIR; -help lists the flags")
	}
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

// serveEmpty starts and ends as "kgdb serve --child" does.
func serveEmpty() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf("http://%v\n", listener.Addr())
	go func() { _ = http.Serve(listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})) }()
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func (s *settings) compare() (err error) {
	binary, file, err := s.prepare()
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	token := rand.Text()
	requests := pointQueries(s.triples, token)
	var rivals []func() error
	var loads []*load
	for _, command := range []*exec.Cmd{
		exec.Command(binary, "serve", file, "--read-only", "--listen=127.0.0.1:0", "--child"),
		exec.Command(self, "-empty"),
	} {
		address, stop, startErr := start(command, token)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, stop()) }()
		l := &load{address: address, requests: requests, clients: s.clients, each: s.requests}
		loads = append(loads, l)
		rivals = append(rivals, l.run)
	}
	times, err := harness.Alternate(s.rounds, rivals...)
	if err != nil {
		return err
	}
	perRound := s.clients * s.requests
	if whole := loads[0].whole.Load(); whole != int64(perRound*s.rounds) {
		return fmt.Errorf("only %d of %d answers were whole", whole, perRound*s.rounds)
	}
	ratio := harness.Compare(fmt.Sprintf("one hop over HTTP, %d clients", s.clients), "an empty net/http handler", times[0], times[1], 0.5)
	ratio.Ours = fmt.Sprintf("%.0f/s", float64(perRound)/times[0].Seconds())
	ratio.Theirs = fmt.Sprintf("%.0f/s", float64(perRound)/times[1].Seconds())
	log.Printf("%.1f rows an answer", float64(loads[0].rows.Load())/float64(perRound*s.rounds))
	return harness.WriteRatios(os.Stdout, []harness.Ratio{ratio})
}

// prepare builds kgdb, and loads the graph unless an earlier run has.
func (s *settings) prepare() (binary, file string, err error) {
	if err := os.MkdirAll(s.work, 0o755); err != nil {
		return "", "", err
	}
	if binary, err = harness.BuildKgdb(s.work); err != nil {
		return "", "", err
	}
	stem := filepath.Join(s.work, fmt.Sprint("served-", s.triples))
	file = stem + ".kgdb"
	if _, err := os.Stat(file); err == nil {
		return binary, file, nil
	}
	if err := synth.Ensure(stem+".tsv", synth.Graph, s.triples, seed); err != nil {
		return "", "", err
	}
	_, err = harness.Run(exec.Command(binary, file, "-c", "LOAD $file", "--param", "file="+stem+".tsv"))
	return binary, file, err
}

// start runs a server that prints its URL, and that ends with its standard input.
func start(command *exec.Cmd, token string) (address string, stop func() error, err error) {
	command.Env = append(os.Environ(), "KGDB_TOKEN="+token)
	command.Stderr = os.Stderr
	stdin, inErr := command.StdinPipe()
	stdout, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr, command.Start()); err != nil {
		return "", nil, err
	}
	url, err := bufio.NewReader(stdout).ReadString('\n')
	stop = func() error { return errors.Join(stdin.Close(), command.Wait()) }
	return strings.TrimPrefix(strings.TrimSpace(url), "http://"), stop, err
}
