package topics

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

func mixtureColumns() []value.Column {
	return []value.Column{value.IntColumn("topic"), value.FloatColumn("probability"), value.TextColumn("terms")}
}

func (h handlers) topicsOf(env *stmt.Env, s *query.TopicsOf) (stmt.Table, error) {
	rows := func(env *stmt.Env, r *reader, page stmt.Page, yield stmt.Yield) error {
		_, mixture, err := mixtureOf(env, r, s.Subject)
		listMixture(r, mixture, page, yield)
		return err
	}
	return newTable(env, &source{catalog: h.catalog, using: s.Using, subject: s.Subject}, s.Limit, stmt.NoLimit, rows, mixtureColumns()...)
}

func (h handlers) topicsIn(env *stmt.Env, s *query.TopicsIn) (stmt.Table, error) {
	if _, err := env.Value(s.Text); err != nil {
		return nil, err
	}
	rows := func(env *stmt.Env, r *reader, page stmt.Page, yield stmt.Yield) error {
		mixture, err := mixtureIn(env, r, s.Text)
		listMixture(r, mixture, page, yield)
		return err
	}
	return newTable(env, &source{catalog: h.catalog, using: s.Using, needsWords: true}, s.Limit, stmt.NoLimit, rows, mixtureColumns()...)
}

func (h handlers) similar(env *stmt.Env, s *query.Similar) (stmt.Table, error) {
	rows := func(env *stmt.Env, r *reader, page stmt.Page, yield stmt.Yield) error {
		n, mixture, err := mixtureOf(env, r, s.Subject)
		if mixture == nil {
			return err
		}
		others := models.Selection{Limit: page.End, Accept: func(other models.Node) bool { return other != n && r.isLive(other) }}
		nearest, err := r.model.Similar(env.Ctx, mixture, r.graph.Type(n), others)
		for _, other := range stmt.Cut(nearest, page) {
			if !yield(value.Node(other.Node), value.Float(other.Value)) {
				break
			}
		}
		return err
	}
	return newTable(env, &source{catalog: h.catalog, using: s.Using, subject: s.Subject}, s.Limit, usualLimit, rows,
		value.NodeColumn("node"), value.FloatColumn("similarity"))
}

func listMixture(r *reader, mixture []float64, page stmt.Page, yield stmt.Yield) {
	row := make([]value.Value, 0, len(mixtureColumns()))
	for _, z := range stmt.Cut(largestFirst(mixture), page) {
		if !yield(append(row, value.Int(z+1), value.Float(mixture[z]), r.caption(z))...) {
			return
		}
	}
}

// mixtureOf returns a nil mixture, and no error, for an input that the model knows nothing about.
func mixtureOf(env *stmt.Env, r *reader, subject query.Subject) (models.Node, []float64, error) {
	n, found, err := names.GivenSubject(env, r.tx, subject)
	if !found {
		return 0, nil, err
	}
	mixture := r.model.Mixture(r.graph, n)
	if mixture == nil && subject.Node.Kind != query.Variable {
		return n, nil, notCovered(r, n, subject.Node.Pos)
	}
	return n, mixture, nil
}

// notCovered says why n has no mixture.
func notCovered(r *reader, n models.Node, at query.Position) error {
	node := names.Brief(r.tx.Text(n))
	model := r.quotedName()
	links, bags := r.model.Parts()
	isRead := func(run models.Run) bool {
		return slices.Contains(links, run.Step.Relation()) || slices.Contains(bags, run.Step.Relation())
	}
	if slices.ContainsFunc(r.graph.Row(n).Runs, isRead) {
		return value.Errorf(value.ErrNotFound, at, "model %s knows neither %s nor any of its neighbours", model, node).
			WithHint("it leaves out rare words, and REFRESH MODEL %s takes in new edges", model)
	}
	if word := r.tx.RelationNamed(words.Type); word != nil && slices.Contains(bags, word.ID) {
		if slices.Contains(endTypes(r.tx, word, storage.Forward), r.tx.TypeOf(n)) {
			return value.Errorf(value.ErrNotFound, at, "%s has no words, and so no topics", node).
				WithHint("LOAD stores neither stop words nor numbers as words")
		}
	}
	return value.Errorf(value.ErrNotFound, at, "%s has no edges that model %s reads", node, model).
		WithHint("DESCRIBE MODEL %s shows its relations", model)
}

// mixtureIn returns a nil mixture, and no error, for an input that has no known word.
func mixtureIn(env *stmt.Env, r *reader, term query.Term) ([]float64, error) {
	text, err := env.Value(term)
	if err != nil || text.Kind() == value.NullKind {
		return nil, err
	}
	found, _, err := r.words().Find(env.Ctx, text.Text(r.tx))
	if err != nil {
		return nil, err
	}
	var counts []models.Term
	for _, word := range found {
		counts = append(counts, models.Term{Node: word.Node, Value: float64(word.Count)})
	}
	mixture := r.model.Infer(r.graph, counts)
	if mixture == nil && term.Kind != query.Variable {
		return nil, noKnownWord(r, term.Pos)
	}
	return mixture, nil
}

// noKnownWord says why a text has no mixture.
func noKnownWord(r *reader, at query.Position) error {
	if r.tx.RelationNamed(words.Type) == nil {
		return value.Errorf(value.ErrNotFound, at, "model %s has no words", r.quotedName()).
			WithHint("load prose WITH (text = (field)), or a list of tokens WITH (fields = (field AS word))")
	}
	return value.Errorf(value.ErrNotFound, at, "model %s knows no word of this text", r.quotedName()).
		WithHint("it leaves out stop words and rare words; SHOW TOPICS lists some that it knows")
}
