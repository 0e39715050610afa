package views

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/literal"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// readDates reads, while tx is at hand, the dates that the option time refers to:
// the names that a relation leads to, or the values of an edge property.
func (t *Training) readDates(env *stmt.Env, tx *storage.Tx) error {
	time := t.record.Definition.Settings[models.Time.Name]
	if time.Property != "" {
		return t.readEdgeDates(env, tx, time.Property)
	}
	for _, r := range existing(tx, time.Relations) {
		if err := t.readNodeDates(tx, tx.Relation(r)); err != nil {
			return err
		}
	}
	return nil
}

func (t *Training) readNodeDates(tx *storage.Tx, dating *storage.Relation) error {
	var count dateCount
	dates := map[models.Node]float64{}
	dateOf := graphs.Dates(tx)
	for e := range tx.Edges(dating.ID) {
		date, ok := dateOf(e.Target)
		if !ok {
			count.reject(tx.Name(e.Target))
			continue
		}
		count.read++
		dates[t.FromStored.Node(e.Target)] = date
	}
	t.Task.Number = func(n models.Node) (float64, bool) {
		date, ok := dates[n]
		return date, ok
	}
	return t.checkDates(dating.Name, count)
}

// datedEdge is an edge of some relation, by the canonical ids of its two ends.
type datedEdge struct {
	ends uint64
	date float64
}

func byEnds(a, b datedEdge) int { return cmp.Compare(a.ends, b.ends) }

// endsOf is the same for both readings of a symmetric edge.
func endsOf(source, target models.Node, symmetric bool) uint64 {
	if symmetric && target < source {
		source, target = target, source
	}
	return uint64(source)<<32 | uint64(target)
}

func (t *Training) readEdgeDates(env *stmt.Env, tx *storage.Tx, property string) error {
	const bytesPerDate = 16
	var count dateCount
	schema := t.Graph.Schema
	byRelation := make([][]datedEdge, len(schema.Relations))
	for canonical, stored := range t.ToStored.Relations {
		r := tx.Relation(stored)
		size := r.EdgesWith(property)
		if size == 0 {
			continue
		}
		if err := env.Reserve(int64(size) * bytesPerDate); err != nil {
			return err
		}
		dated := make([]datedEdge, 0, size)
		for e := range tx.Edges(r.ID) {
			if err := env.Ctx.Err(); err != nil {
				return err
			}
			text, has := tx.Property(e.Source, r.ID, e.Target, property)
			if date, ok := literal.Timestamp(text); ok {
				source := t.FromStored.Node(e.Source)
				target := t.FromStored.Node(e.Target)
				dated = append(dated, datedEdge{endsOf(source, target, r.Symmetric), date})
			} else if has {
				count.reject(text)
			}
		}
		slices.SortFunc(dated, byEnds)
		byRelation[canonical] = dated
		count.read += len(dated)
	}
	t.Task.EdgeTime = func(e models.Edge) float64 {
		dated := byRelation[e.Relation]
		wanted := datedEdge{ends: endsOf(e.Source, e.Target, schema.Relations[e.Relation].Symmetric)}
		if at, found := slices.BinarySearchFunc(dated, wanted, byEnds); found {
			return dated[at].date
		}
		return math.NaN()
	}
	return t.checkDates(property, count)
}

// dateCount counts the values that are dates, and those that are not.
type dateCount struct {
	read, rejected int
	example        string
}

func (c *dateCount) reject(text string) {
	c.rejected++
	c.example = max(c.example, text)
}

// checkDates keeps values that are no dates from passing unseen: whatever they
// date is never hidden from a forecast.
func (t *Training) checkDates(name string, count dateCount) error {
	if count.rejected == 0 {
		return nil
	}
	example := names.Brief(count.example)
	if count.read == 0 {
		return value.Errorf(value.ErrNoData, query.Position{}, "time = %s gives no dates, only values such as %s", query.QuoteName(name), example).
			WithHint("a date is a number, or ISO 8601 as in 2020-01-31")
	}
	t.notices = append(t.notices, fmt.Sprintf("time = %s passes over %s that cannot be read as a date, such as %s", query.QuoteName(name), phrase.Count(count.rejected, "value"), example))
	return nil
}
