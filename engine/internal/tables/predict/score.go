package predict

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// scoreTable is SCORE: one row for each input, which is all nulls if the edge
// names a node that does not exist.
type scoreTable struct {
	*modelSource
	edge question
}

func (h handlers) score(env *stmt.Env, s *query.Score) (stmt.Table, error) {
	edge, err := edgeOf(env, &s.Edge)
	return &scoreTable{h.source(s.Using, edge.relation), edge}, err
}

func (t *scoreTable) Columns() []value.Column { return answerColumns }

// sourceGroup is the inputs that ask about one source and one relation.
type sourceGroup struct {
	relation *storage.Relation
	source   models.Node
	// targets runs beside inputs.
	inputs  []int
	targets []models.Node
}

func (t *scoreTable) Scan(tx *storage.Tx, batch stmt.Batch, sink stmt.Sink) (outcome stmt.Outcome, err error) {
	const bytesPerInput = 256 // its row, its reason and its share of a group
	env := batch[0]
	m, err := t.open(env, tx)
	if err != nil {
		return outcome, err
	}
	if err := env.Reserve(int64(len(batch)) * bytesPerInput); err != nil {
		return outcome, err
	}
	defer env.Release(int64(len(batch)) * bytesPerInput)
	groups, err := t.groupBySource(tx, batch, m)
	if err != nil {
		return outcome, err
	}

	width := len(answerColumns)
	cells := make([]value.Value, len(batch)*width)
	row := func(input int) []value.Value { return cells[input*width : (input+1)*width] }
	workers := newPool(env, tx, m, min(env.Threads, len(groups)), len(groups))
	defer workers.release()
	err = workers.each(env, len(groups), func(worker, i int) error {
		g := groups[i]
		answers, err := workers[worker].scorePairs(env.Ctx, g.relation, g.source, g.targets)
		for j, answer := range answers {
			workers[worker].appendAnswer(row(g.inputs[j])[:0], answer)
		}
		return err
	})
	for input := 0; input < len(batch) && err == nil; input++ {
		if !sink(input, row(input)...) {
			break
		}
	}
	return outcome, err
}

// groupBySource leaves out the inputs that name something unknown. The groups of
// one relation come together, since a worker's scratch space serves one at a time.
func (t *scoreTable) groupBySource(tx *storage.Tx, batch stmt.Batch, m model) ([]*sourceGroup, error) {
	type key struct {
		relation storage.RelationID
		source   models.Node
	}
	var groups []*sourceGroup
	byKey := map[key]*sourceGroup{}
	for input, env := range batch {
		r, edge, found, err := t.resolve(env, tx, m)
		if err != nil {
			return nil, err
		}
		if !found {
			continue
		}
		g := byKey[key{r.ID, edge.From}]
		if g == nil {
			g = &sourceGroup{relation: r, source: edge.From}
			byKey[key{r.ID, edge.From}] = g
			groups = append(groups, g)
			names.NoticeTypeMismatch(env, tx, r, storage.Forward, edge.From)
		}
		g.inputs = append(g.inputs, input)
		g.targets = append(g.targets, edge.To)
	}
	slices.SortStableFunc(groups, func(a, b *sourceGroup) int { return cmp.Compare(a.relation.ID, b.relation.ID) })
	return groups, nil
}

// resolve returns the edge of one input. An unknown literal or parameter, which is
// an error in other statements, only gets a notice.
func (t *scoreTable) resolve(env *stmt.Env, tx *storage.Tx, m model) (r *storage.Relation, edge models.Hop, found bool, err error) {
	if r, err = t.edge.relationOf(env, tx, m); r == nil {
		return nil, edge, false, err
	}
	edge, found, err = t.edge.ends(env, tx, r)
	if unknown, ok := errors.AsType[*value.Error](err); ok && errors.Is(err, value.ErrNotFound) {
		env.Notice("%s", (&value.Error{Message: unknown.Message, Hint: unknown.Hint}).Error())
		return r, edge, false, nil
	}
	return r, edge, found, err
}

// scorePairs scores the edges of r from one source, each with itself hidden if it
// is stored. An edge's score does not depend on the others that are asked for.
func (w *worker) scorePairs(ctx context.Context, r *storage.Relation, source models.Node, targets []models.Node) ([]ranking.Answer, error) {
	asker, err := w.along(r, storage.Forward)
	if err != nil {
		return nil, err
	}
	return asker.Answers(ctx, models.Question{Source: source}, targets)
}
