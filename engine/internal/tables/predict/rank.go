package predict

import (
	"cmp"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/budget"
	"github.com/kgdb/kgdb/engine/internal/match"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/tables/topics"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// rankTable is RANK: the best nodes at one end of an edge, or the best relations
// between two nodes.
type rankTable struct {
	question question
	// ranksRelations says that the ranked variable is the question's relation.
	ranksRelations bool
	// filter holds the conditions after the first, and the listed variables. It is
	// nil if there is nothing but the ranked variable.
	filter  *match.Conditions
	listed  int
	columns []value.Column
	page    stmt.Page
	source  *modelSource
}

func (h handlers) rank(env *stmt.Env, s *query.Rank) (_ stmt.Table, err error) {
	t := &rankTable{listed: len(s.Columns)}
	ranked := s.Columns[0].Expr.Term
	if err := t.bindQuestion(env, s.Where[0].Atom, ranked); err != nil {
		return nil, err
	}
	if t.page, err = env.Page(s.Limit, usualLimit); err != nil {
		return nil, err
	}
	if len(s.Where) > 1 || len(s.Columns) > 1 {
		if t.filter, err = t.bindFilter(env, s); err != nil {
			return nil, err
		}
	}
	first := value.NodeColumn(s.Columns[0].Heading())
	if t.ranksRelations {
		first.Type = value.RelationType
	}
	t.columns = append(make([]value.Column, 0, t.listed+len(answerColumns)), first)
	for i := 1; i < t.listed; i++ {
		t.columns = append(t.columns, value.Column{Name: s.Columns[i].Heading(), Type: t.filter.Type(i)})
	}
	t.columns = append(t.columns, answerColumns...)
	t.source = h.source(s.Using, t.question.relation)
	return t, nil
}

func (t *rankTable) bindQuestion(env *stmt.Env, atom *query.Atom, ranked query.Term) (err error) {
	if t.question, err = questionOf(env, atom); err != nil {
		return err
	}
	t.ranksRelations = isVariable(t.question.relationVariable, ranked.Text)
	if !t.ranksRelations {
		t.question, err = t.question.asking(env, ranked)
		return err
	}
	for _, end := range []query.Term{t.question.given, t.question.asked} {
		if end.Kind == query.Set || end.Kind == query.Blank || end.Kind == query.Variable && !env.IsInput(end.Text) {
			return value.Errorf(value.ErrInvalid, end.Pos, "to rank relations, both ends must be nodes").
				WithHint("PREDICT * ranks all pairs of all relations")
		}
	}
	return nil
}

func (t *rankTable) bindFilter(env *stmt.Env, s *query.Rank) (*match.Conditions, error) {
	var listed []query.Term
	for _, c := range s.Columns {
		listed = append(listed, c.Expr.Term)
	}
	if t.ranksRelations {
		return match.BindRelation(env, s.Where[1:], listed[0].Text, listed)
	}
	return match.Bind(env, s.Where[1:], listed[0].Text, listed)
}

func (t *rankTable) Columns() []value.Column { return t.columns }

func (t *rankTable) Prepare(env *stmt.Env) error {
	if t.filter != nil {
		if err := t.filter.Prepare(env); err != nil {
			return err
		}
	}
	err := env.Read(func(tx *storage.Tx) error {
		if err := t.chooseProfile(env, tx); err != nil {
			return err
		}
		if err := t.source.bind(env, tx); err != nil || t.source.view.IsFresh() {
			return err
		}
		return t.checkNames(env, tx)
	})
	if err != nil {
		return err
	}
	return t.source.view.Ensure(env)
}

// chooseProfile lets the members of a set choose the FROM clause of an automatic view.
func (t *rankTable) chooseProfile(env *stmt.Env, tx *storage.Tx) error {
	q := t.question
	if q.given.Kind != query.Set || q.direction != storage.Forward || !q.relation.Given() {
		return nil
	}
	method, automatic, err := t.source.catalog.MethodOf(tx, t.source.request)
	if err != nil || !automatic || topics.HasTopics(method) {
		return err
	}
	r, err := names.Relation(tx, q.relation)
	if err != nil || r.Symmetric {
		return err
	}
	t.source.request.Inputs.From, err = newVirtualNode(env, tx, r, q.direction, nil).impliedProfile(q.given, r)
	return err
}

// checkNames finds a misspelt name before the statement waits for a training.
func (t *rankTable) checkNames(env *stmt.Env, tx *storage.Tx) (err error) {
	switch q := t.question; {
	case t.ranksRelations:
		_, _, _, err = t.pair(env, tx)
	case q.relation.Given() && q.given.Kind != query.Set:
		_, _, err = names.Given(env, tx, q.given, names.At(tx.RelationNamed(q.relation.Text), q.direction))
	}
	if err == nil && t.filter != nil {
		_, err = t.filter.Start(env, tx)
	}
	return err
}

// inputsPerRound is how many inputs each thread answers, on average, before their
// rows are passed on. More would hold more rows, and fewer would leave threads idle.
const inputsPerRound = 128

func (t *rankTable) Scan(tx *storage.Tx, batch stmt.Batch, sink stmt.Sink) (outcome stmt.Outcome, err error) {
	env := batch[0]
	m, err := t.source.open(env, tx)
	if err != nil {
		return outcome, err
	}
	threads := min(env.Threads, len(batch))
	if t.filter != nil && t.filter.HasSubquery() {
		threads = 1
	}
	workers := newPool(env, tx, m, threads, len(batch))
	defer workers.release()
	memory := &budget.Claim{Budget: env.Budget}
	defer memory.ReleaseAll()
	rankers := make([]ranker, threads)
	for i, w := range workers {
		if rankers[i], err = t.newRanker(env, w, memory); err != nil {
			return outcome, err
		}
	}

	rows := make([][]value.Value, min(len(batch), threads*inputsPerRound))
	for first := 0; first < len(batch); first += len(rows) {
		round := batch[first:min(first+len(rows), len(batch))]
		err := workers.each(env, len(round), func(worker, i int) (err error) {
			rows[i], err = rankers[worker].rows(round[i])
			return err
		})
		if err != nil {
			return outcome, err
		}
		for i := range round {
			if len(rows[i]) > 0 && !sink(first+i, rows[i]...) {
				return outcome, nil
			}
		}
		memory.ReleaseAll()
	}
	return outcome, nil
}

// ranker answers a rankTable's inputs on one goroutine.
type ranker struct {
	*rankTable
	*worker
	matcher *match.Matcher // nil without a filter
	memory  *budget.Claim
}

func (t *rankTable) newRanker(env *stmt.Env, w *worker, memory *budget.Claim) (r ranker, err error) {
	r = ranker{rankTable: t, worker: w, memory: memory}
	if t.filter != nil {
		r.matcher, err = t.filter.Start(env, w.tx)
	}
	return r, err
}

// ranked is an answer with the node or the relation that it is about.
type ranked struct {
	ranking.Answer
	relation *storage.Relation // nil for a node
}

// rows returns the page of rows for one input, end to end.
func (r *ranker) rows(env *stmt.Env) (cells []value.Value, err error) {
	if r.matcher != nil {
		r.matcher.SetInputs(env)
	}
	var answers []ranked
	if r.ranksRelations {
		answers, err = r.bestRelations(env)
	} else {
		answers, err = r.bestNodes(env)
	}
	if err != nil {
		return nil, err
	}
	if len(answers) == 0 && r.page.End > 0 && !env.IsSubquery() {
		what := "node"
		if r.ranksRelations {
			what = "relation"
		}
		env.Notice("the model has no evidence for any %s that meets the conditions", what)
	}

	width := len(r.columns)
	for i := 0; i < len(answers) && len(cells)/width < r.page.End; i++ {
		if cells, err = r.appendRows(cells, answers[i]); err != nil {
			return nil, err
		}
	}
	count := len(cells) / width
	return cells[min(r.page.Start, count)*width : min(r.page.End, count)*width], nil
}

// bestNodes returns the best answers that pass the filter.
func (r *ranker) bestNodes(env *stmt.Env) ([]ranked, error) {
	relation, err := r.question.relationOf(env, r.tx, r.model)
	if relation == nil {
		return nil, err
	}
	asker, err := r.along(relation, r.question.direction)
	if err != nil {
		return nil, err
	}
	question, found, err := r.resolveGiven(env, relation)
	if !found {
		return nil, err
	}
	var filterErr error
	best, err := asker.Top(env.Ctx, question, ranking.Selection{
		Limit: r.page.End,
		Name:  func(n models.Node) string { return r.tx.Text(n) },
		Accept: func(n models.Node) (passes bool) {
			if filterErr == nil {
				passes, filterErr = r.passes(ranked{Answer: ranking.Answer{Node: n}})
			}
			return passes
		},
	})
	answers := make([]ranked, len(best))
	for i, answer := range best {
		answers[i].Answer = answer
	}
	return answers, cmp.Or(filterErr, err)
}

// resolveGiven resolves the given end. It reports false if inputs name no node.
func (r *ranker) resolveGiven(env *stmt.Env, relation *storage.Relation) (_ models.Question, found bool, err error) {
	q := r.question
	if q.given.Kind == query.Set {
		return newVirtualNode(env, r.tx, relation, q.direction, r.model.Profile()).question(q.given)
	}
	n, found, err := names.Given(env, r.tx, q.given, names.At(relation, q.direction))
	if found {
		names.NoticeTypeMismatch(env, r.tx, relation, q.direction, n)
	}
	return models.Question{Source: n}, found, err
}

// bestRelations scores the pair under each relation that suits its types and passes
// the filter. Calibration makes the scores comparable.
func (r *ranker) bestRelations(env *stmt.Env) (answers []ranked, err error) {
	source, target, found, err := r.pair(env, r.tx)
	if !found {
		return nil, err
	}
	for _, relation := range r.model.relations(r.tx) {
		if !names.EndHasType(r.tx, relation, storage.Forward, r.tx.TypeOf(source)) ||
			!names.EndHasType(r.tx, relation, storage.Backward, r.tx.TypeOf(target)) {
			continue
		}
		passes, err := r.passes(ranked{relation: relation})
		if err != nil {
			return nil, err
		}
		if !passes {
			continue
		}
		scored, err := r.scorePairs(env.Ctx, relation, source, []models.Node{target})
		if err != nil {
			return nil, err
		}
		if scored[0].Score > 0 || scored[0].Known {
			answers = append(answers, ranked{scored[0], relation})
		}
	}
	slices.SortStableFunc(answers, func(a, b ranked) int { return cmp.Compare(b.Score, a.Score) })
	return answers, nil
}

// pair resolves the two nodes whose relations are ranked.
func (t *rankTable) pair(env *stmt.Env, tx *storage.Tx) (source, target storage.NodeID, found bool, err error) {
	source, hasSource, err := names.Given(env, tx, t.question.given, names.Anywhere)
	if err != nil {
		return 0, 0, false, err
	}
	target, hasTarget, err := names.Given(env, tx, t.question.asked, names.Anywhere)
	return source, target, hasSource && hasTarget, err
}

// matches calls yield for each way in which the filter holds for an answer.
func (r *ranker) matches(answer ranked, yield func() bool) error {
	if answer.relation != nil {
		return r.matcher.EachWithRelation(answer.relation.ID, yield)
	}
	return r.matcher.EachWith(answer.Node, yield)
}

func (r *ranker) passes(answer ranked) (bool, error) {
	if r.matcher == nil {
		return true, nil
	}
	passed := false
	err := r.matches(answer, func() bool {
		passed = true
		return false
	})
	return passed, err
}

// appendRows gives an answer one row for each way to bind the other listed
// variables, in order of their texts.
func (r *ranker) appendRows(cells []value.Value, answer ranked) ([]value.Value, error) {
	if r.listed == 1 {
		cell := value.Node(answer.Node)
		if answer.relation != nil {
			cell = value.Text(answer.relation.Name)
		}
		return r.appendAnswer(append(cells, cell), answer.Answer), r.reserveRow()
	}
	var bindings [][]value.Value
	var memoryErr error
	err := r.matches(answer, func() bool {
		binding := make([]value.Value, r.listed)
		for i := range binding {
			binding[i] = r.matcher.Cell(i)
		}
		bindings = append(bindings, binding)
		memoryErr = r.reserveRow()
		return memoryErr == nil
	})
	if err := cmp.Or(err, memoryErr); err != nil {
		return nil, err
	}
	slices.SortFunc(bindings, func(a, b []value.Value) int {
		return slices.CompareFunc(a, b, func(a, b value.Value) int {
			if a == b {
				return 0
			}
			return cmp.Compare(a.Text(r.tx), b.Text(r.tx))
		})
	})
	scored := r.appendAnswer(nil, answer.Answer)
	for _, binding := range bindings {
		cells = append(append(cells, binding...), scored...)
	}
	return cells, nil
}

// reserveRow counts a row twice, for the slices that grow to hold it.
func (r *ranker) reserveRow() error { return r.memory.Reserve(2 * value.Size * int64(len(r.columns))) }
