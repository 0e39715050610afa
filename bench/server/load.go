package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/kgdb/kgdb/bench/internal/synth"
)

// pointQueries returns whole HTTP requests, each for the targets of a random
// node in the commonest relation. They are made in advance, because a slow
// client would hide the difference between the servers.
func pointQueries(triples int, token string) [][]byte {
	names := synth.NewNames(seed)
	random := rand.New(rand.NewPCG(seed, 2))
	text := fmt.Sprintf("FIND t WHERE %s($s, t)", synth.Relation(0))
	requests := make([][]byte, 100_000)
	for i := range requests {
		body := fmt.Sprintf(`{"query":%q,"params":{"s":%q}}`, text, names.Node(random.IntN(synth.Nodes(triples))))
		requests[i] = fmt.Appendf(nil, "POST /query HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", token, len(body), body)
	}
	return requests
}

// load is clients that each send a request and wait for its answer, so many times.
type load struct {
	address       string
	requests      [][]byte
	clients, each int
	// whole counts the answers that ended well, and rows their rows.
	whole, rows atomic.Int64
}

func (l *load) run() error {
	failures := make([]error, l.clients)
	var group sync.WaitGroup
	for client := range l.clients {
		group.Go(func() { failures[client] = l.runClient(client) })
	}
	group.Wait()
	return errors.Join(failures...)
}

func (l *load) runClient(client int) error {
	conn, err := net.Dial("tcp", l.address)
	if err != nil {
		return err
	}
	defer conn.Close()
	in := bufio.NewReader(conn)
	var answer bytes.Buffer
	for i := range l.each {
		if _, err := conn.Write(l.requests[(client*l.each+i)%len(l.requests)]); err != nil {
			return err
		}
		response, err := http.ReadResponse(in, nil)
		if err != nil {
			return err
		}
		answer.Reset()
		if _, err := answer.ReadFrom(response.Body); err != nil || response.StatusCode != http.StatusOK {
			return errors.Join(err, fmt.Errorf("%s: %s", response.Status, &answer))
		}
		l.whole.Add(int64(bytes.Count(answer.Bytes(), []byte("\n{\"done\""))))
		l.rows.Add(int64(bytes.Count(answer.Bytes(), []byte("\n["))))
	}
	return nil
}
