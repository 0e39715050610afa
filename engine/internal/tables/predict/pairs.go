package predict

import (
	"cmp"
	"math"

	"github.com/kgdb/kgdb/engine/internal/budget"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/topk"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// The options of the statements that list predictions.
var (
	minScoreOption = models.Option{Name: "min_score", Kind: models.NumberOption, Max: 1, Help: "the least score of a prediction"}
	topOption      = models.Option{Name: "top", Kind: models.IntegerOption, Min: 1, Max: math.MaxInt32, Help: "the most predictions for one source"}
)

// wantedOf reads which predictions a statement wants.
func wantedOf(env *stmt.Env, using query.Using, page stmt.Page, usualTop int) (ranking.Wanted, error) {
	settings, err := options.Pick(env, using.With, minScoreOption, topOption)
	want := ranking.Wanted{Limit: page.End, PerSource: usualTop, MinScore: settings.Number(minScoreOption)}
	if settings.Has(topOption) {
		want.PerSource = settings.Int(topOption)
	}
	return want, err
}

func pairColumns() []value.Column {
	return []value.Column{value.NodeColumn("source"), value.NodeColumn("target"), value.FloatColumn("score")}
}

func yieldPairs(pairs []ranking.Pair, yield stmt.Yield) {
	for _, pair := range pairs {
		if !yield(value.Node(pair.Source), value.Node(pair.Target), value.Float(pair.Score)) {
			return
		}
	}
}

// predictTable is PREDICT: the likeliest missing edges of one relation, or of all.
type predictTable struct {
	*modelSource
	want  ranking.Wanted
	shard shard
	page  stmt.Page
}

func (h handlers) predict(env *stmt.Env, s *query.Predict) (stmt.Table, error) {
	page, err := env.Page(s.Limit, usualLimit)
	if err != nil {
		return nil, err
	}
	return h.newPredictTable(env, s.Relation, s.Using, page)
}

func (h handlers) newPredictTable(env *stmt.Env, relation query.Name, using query.Using, page stmt.Page) (*predictTable, error) {
	want, err := wantedOf(env, using, page, stmt.NoLimit)
	if err != nil {
		return nil, err
	}
	shard, err := shardOf(env, using)
	source := h.source(using, relation, minScoreOption.Name, topOption.Name, shardOption.Name, shardsOption.Name)
	return &predictTable{source, want, shard, page}, err
}

func (t *predictTable) Columns() []value.Column {
	columns := pairColumns()
	if !t.relation.Given() {
		columns = append(columns, value.RelationColumn("relation"))
	}
	return append(columns, value.TextColumn("why"))
}

func (t *predictTable) Scan(tx *storage.Tx, batch stmt.Batch, sink stmt.Sink) (stmt.Outcome, error) {
	return batch.Each(tx, sink, t.predict)
}

func (t *predictTable) predict(env *stmt.Env, tx *storage.Tx, yield stmt.Yield) (outcome stmt.Outcome, err error) {
	predictions, err := t.predictions(env, tx)
	if err != nil {
		return outcome, err
	}
	reasons, err := t.reasons(env, tx, predictions)
	if err != nil {
		return outcome, err
	}
	labels := names.WantedLabels(env, tx)
	var row []value.Value
	for i, p := range predictions {
		row = append(row[:0], value.Node(p.Source), value.Node(p.Target), value.Float(p.Score))
		if !t.relation.Given() {
			row = append(row, value.Text(p.relation.Name))
		}
		var why value.Value
		if reasons[i] != nil {
			why = labels.FeatureCell(*reasons[i])
		}
		if !yield(append(row, why)...) {
			break
		}
	}
	return outcome, nil
}

// reasons returns what RANK would give as the why of each prediction.
func (t *predictTable) reasons(env *stmt.Env, tx *storage.Tx, predictions []prediction) ([]*models.Feature, error) {
	m, err := t.load(env, tx)
	if err != nil {
		return nil, err
	}
	job, err := m.job(env, tx)
	if err != nil {
		return nil, err
	}
	edges := make([]models.Edge, len(predictions))
	for i, p := range predictions {
		edges[i] = models.Edge{Source: p.Source, Relation: p.relation.ID, Target: p.Target}
	}
	return m.Reasons(env.Ctx, job, edges)
}

// prediction is a missing edge with its score.
type prediction struct {
	ranking.Pair
	relation *storage.Relation
}

// predictions returns the page of predictions. It merges the lists of the relations,
// and a full list raises the least score for which the next relation is searched.
func (t *predictTable) predictions(env *stmt.Env, tx *storage.Tx) ([]prediction, error) {
	const bytesPerPrediction = 48 // twice its size, in a top-k list
	m, err := t.load(env, tx)
	if err != nil {
		return nil, err
	}
	relations := m.relations(tx)
	if t.relation.Given() {
		r, err := names.Relation(tx, t.relation)
		if err != nil {
			return nil, err
		}
		relations = []*storage.Relation{r}
	}
	job, err := m.job(env, tx)
	if err != nil {
		return nil, err
	}
	inShard, err := t.shard.members(env, tx)
	if err != nil {
		return nil, err
	}
	best := topk.New(t.page.End, func(a, b prediction) int { return cmp.Compare(b.Score, a.Score) })
	want := t.want
	for _, r := range relations {
		memory := budget.Claim{Budget: env.Budget}
		job.OnReserve = memory.Reserve
		pairs, err := m.PredictShard(env.Ctx, job, r.ID, want, inShard)
		memory.ReleaseAll()
		if err != nil {
			return nil, err
		}
		if err := env.Reserve(int64(len(pairs)) * bytesPerPrediction); err != nil {
			return nil, err
		}
		for _, pair := range pairs {
			best.Add(prediction{pair, r})
		}
		if sorted := best.Sorted(); len(sorted) > 0 && len(sorted) == want.Limit {
			want.MinScore = sorted[len(sorted)-1].Score
		}
	}
	if best.Len() == 0 && want.Limit > 0 && want.MinScore > 0 {
		env.Notice("no missing edge scores %g or more; PREDICT without min_score shows the best scores", want.MinScore)
	}
	return stmt.Cut(best.Sorted(), t.page), nil
}
