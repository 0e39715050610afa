package predict

import (
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/models/rwr"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

func classify(env *stmt.Env, s *query.Classify) (value.Result, error) {
	result := value.Table("node", "class", "score")
	p, err := env.Page(s.Limit, stmt.NoLimit)
	if err != nil {
		return result, err
	}
	var c ranking.Classification
	if c.Wanted, err = wantedOf(env, s.Using, p, 1); err != nil {
		return result, err
	}
	if err := env.Read(func(tx *storage.Tx) error { return resolveClassification(env, tx, s, &c) }); err != nil {
		return result, err
	}
	request := requestFor(s.Using, s.By, minScoreOption.Name, topOption.Name)
	if byVotes(request) {
		err = env.Read(func(tx *storage.Tx) error {
			pairs, err := classifyByVotes(env, tx, request, c)
			if err != nil {
				return err
			}
			return into(env, &result, p)(tx, pairs)
		})
		return result, err
	}
	err = search(func(m model, job ranking.Job, _ models.Relation) ([]ranking.Pair, error) {
		return m.Classify(env.Ctx, job, c)
	}).run(env, request, s.By, into(env, &result, p))
	return result, err
}

func resolveClassification(env *stmt.Env, tx *storage.Tx, s *query.Classify, c *ranking.Classification) error {
	typ, err := names.Type(tx, s.Type)
	if err != nil {
		return err
	}
	by, err := names.Relation(tx, s.By)
	if err != nil {
		return err
	}
	if !names.EndHasType(tx, by, storage.Forward, typ) {
		return value.Errorf(value.ErrNoData, s.By.Pos, "no %s has an edge of %s to learn from", s.Type.Text, query.QuoteName(by.Name)).
			WithHint("store some examples first, with the node as the source and its class as the target")
	}
	if isAllClassed(tx, typ, by) {
		env.Notice("every %s already has an edge of %s; RANK proposes further ones for a node", s.Type.Text, query.QuoteName(by.Name))
	}
	c.Type, c.By = models.Type(typ), models.Relation(by.ID)
	return nil
}

// isAllClassed reports whether every node of a type is a source of by.
func isAllClassed(tx *storage.Tx, typ storage.TypeID, by *storage.Relation) bool {
	return slices.ContainsFunc(tx.EndTypes(by.ID, storage.Forward), func(classed storage.Type) bool {
		return classed.ID == typ && classed.Nodes == tx.Types()[typ].Nodes
	})
}

// byVotes reports whether a request is for one of the two classifiers that
// learn on the spot: USING RWR, or no USING and no option that needs a view.
func byVotes(request views.LateRequest) bool {
	if request.Using.Model.Given() {
		return strings.EqualFold(request.Using.Model.Text, rwr.Method{}.Name())
	}
	return !slices.ContainsFunc(request.Using.With, func(o query.Option) bool {
		return o.Name != "ignore" && o.Name != models.Seed.Name && !slices.Contains(request.Own, o.Name)
	})
}

// classifyByVotes works on the graph that a view would be trained on, so it
// honours ignore and does not depend on the order of loading.
func classifyByVotes(env *stmt.Env, tx *storage.Tx, request views.LateRequest, c ranking.Classification) (pairs []ranking.Pair, err error) {
	t, err := views.Prepare(env, tx, request)
	if err != nil {
		return nil, err
	}
	c.Type, c.By = t.FromStored.Type(c.Type), t.FromStored.Relation(c.By)
	job := ranking.Job{Graph: t.Graph, Runtime: env.Runtime("classifying")}
	if request.Using.Model.Given() {
		pairs, err = ranking.ClassifyByRestart(env.Ctx, job, c, t.Task.Settings.Number(rwr.Restart))
	} else {
		pairs, err = ranking.ClassifyByPaths(env.Ctx, job, c)
	}
	for i, pair := range pairs {
		pairs[i].Source, pairs[i].Target = t.ToStored.Node(pair.Source), t.ToStored.Node(pair.Target)
	}
	return pairs, t.InStoredIDs(err)
}
