package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/kgdb/kgdb/bench/internal/harness"
	"github.com/kgdb/kgdb/engine"
	"go.etcd.io/bbolt"
)

// commits compares durable inserts into the graph with the least that bbolt can commit: one key of a small file.
func commits(s *suite) (table []harness.Ratio, err error) {
	const rounds, perRound = 21, 50
	db, discard, err := s.scratchKgdb(true)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, discard()) }()
	file, err := s.vacant("scratch.bbolt")
	if err != nil {
		return nil, err
	}
	bare, err := bbolt.Open(file, 0o600, nil)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, bare.Close(), os.Remove(file)) }()
	pairs := s.samplePairs(rounds * perRound)
	times, err := harness.Alternate(rounds,
		inBatches(pairs, perRound, func(batch []pair) error { return insertEach(db, batch) }),
		inBatches(pairs, perRound, func(batch []pair) error { return putEach(bare, batch) }))
	if err != nil {
		return nil, err
	}
	return []harness.Ratio{harness.Compare("one durable insert", "a bare bbolt commit", times[0]/perRound, times[1]/perRound, 0.7)}, nil
}

func putEach(db *bbolt.DB, pairs []pair) error {
	for _, p := range pairs {
		err := db.Update(func(tx *bbolt.Tx) error {
			bucket, err := tx.CreateBucketIfNotExists([]byte("edges"))
			if err != nil {
				return err
			}
			return bucket.Put([]byte(p.source), []byte(p.target))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// A mix is a query that reads the relation being inserted into.
type mix struct {
	work     string
	perRound int
	ask      func(db querier, name string) error
}

func alternate(s *suite) (table []harness.Ratio, err error) {
	db, discard, err := s.scratchKgdb(true)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, discard()) }()
	point := mix{"an insert, then two hops", 100, func(db querier, name string) error {
		find := func(name string) (harness.Rows, error) { return db.Query(context.Background(), twoHops, name) }
		return new(digest).ask(find, 1, []string{name})
	}}
	whole := mix{"an insert, then the join count", 5, func(db querier, _ string) error { return countKgdb(db, joinCount, new(int64)) }}
	compare := func(db querier, where string) error {
		for _, m := range []mix{point, whole} {
			mixed, apart, err := s.timeMix(db, m)
			if err != nil {
				return err
			}
			// A tenth is left for noise.
			table = append(table, harness.Compare(m.work+where, "the inserts, then the queries", mixed, apart, 0.9))
		}
		return nil
	}
	err = errors.Join(compare(db, ""),
		db.Update(context.Background(), func(tx *engine.Tx) error { return compare(tx, ", in a transaction") }))
	return table, err
}

// timeMix returns the time of one insert and one query, when they take turns and when each kind runs together.
func (s *suite) timeMix(db querier, m mix) (mixed, apart time.Duration, err error) {
	const rounds = 11
	insertThenAsk := func(pairs []pair) error {
		err := insertEach(db, pairs)
		for i := 0; i < len(pairs) && err == nil; i++ {
			err = m.ask(db, pairs[i].source)
		}
		return err
	}
	inTurns := func(pairs []pair) (err error) {
		for i := 0; i < len(pairs) && err == nil; i++ {
			err = insertThenAsk(pairs[i : i+1])
		}
		return err
	}
	times, err := harness.Alternate(rounds,
		inBatches(s.samplePairs(rounds*m.perRound), m.perRound, inTurns),
		inBatches(s.samplePairs(rounds*m.perRound), m.perRound, insertThenAsk))
	if err != nil {
		return 0, 0, err
	}
	return times[0] / time.Duration(m.perRound), times[1] / time.Duration(m.perRound), nil
}
