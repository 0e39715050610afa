package predict

import (
	"fmt"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/commands/load"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// knownOption names files of further true edges, which are not counted as wrong.
const knownOption = "known"

func testFileOptions() []string { return append(load.ReadingOptions(), knownOption) }

// fileTest is EVALUATE … ON: filtered ranking of the triples in a file.
type fileTest struct {
	source    *modelSource
	statement *query.Evaluate
	automatic bool
	file      testFile
}

func (t *fileTest) Columns() []value.Column { return rankingColumns() }

func (t *fileTest) Prepare(env *stmt.Env) (err error) {
	if t.file, err = readTestFile(env, t.statement); err != nil {
		return err
	}
	s := t.source
	err = env.Read(func(tx *storage.Tx) (err error) {
		if _, err := t.file.resolve(env, tx); err != nil {
			return err
		}
		if t.automatic {
			if s.request.Inputs, err = t.automaticInputs(tx); err != nil {
				return err
			}
		}
		s.view, err = s.catalog.Bind(env, tx, s.request)
		return err
	})
	if err != nil {
		return err
	}
	return s.view.EnsureUnseen(env)
}

// automaticInputs takes the relations of the file, unless the statement has a FOR.
func (t *fileTest) automaticInputs(tx *storage.Tx) (views.Inputs, error) {
	written := t.statement.Inputs
	if !written.ForAll && len(written.For) == 0 {
		written.For = t.file.relations(tx)
	}
	return views.InputsOf(tx, written)
}

func (t *fileTest) Scan(tx *storage.Tx, batch stmt.Batch, sink stmt.Sink) (stmt.Outcome, error) {
	return batch.Each(tx, sink, t.test)
}

// test ranks the test edges of the relations that the model has learned.
func (t *fileTest) test(env *stmt.Env, tx *storage.Tx, yield stmt.Yield) (outcome stmt.Outcome, err error) {
	m, err := t.source.load(env, tx)
	if err != nil {
		return outcome, err
	}
	set, err := t.file.resolve(env, tx)
	if err != nil {
		return outcome, err
	}
	edges := set.answerable(env, m)
	if len(edges) == 0 {
		return outcome, value.Errorf(value.ErrInvalid, query.Position{}, "the file has no edge of a relation that model %s was made for", query.QuoteName(m.view.Name))
	}
	job, err := m.job(env, tx)
	if err != nil {
		return outcome, err
	}
	rankings, err := m.Evaluate(env.Ctx, job, edges, set.known)
	if err != nil {
		return outcome, err
	}
	byRelation := reports{}
	for r, ranks := range rankings {
		byRelation[names.RelationName(tx, r)] = ranking.Report{Ranking: ranks}
	}
	for relation, report := range byRelation.withTotal() {
		yield(rankingRow(relation, report)...)
	}
	unknown := 0
	for _, e := range edges {
		if !set.hasBothNodes(e) {
			unknown++
		}
	}
	outcome.Summary = fmt.Sprintf("tested %s; %d named an unknown node and counted as misses", phrase.Count(len(edges), "triple"), unknown)
	return outcome, nil
}

// triple is one row of a file.
type triple struct {
	source, relation, target string
	line                     int
}

// testFile is what EVALUATE … ON reads.
type testFile struct {
	name           string
	triples, known []triple
}

func readTestFile(env *stmt.Env, s *query.Evaluate) (file testFile, err error) {
	if file.name, err = env.Text(s.On); err != nil {
		return file, err
	}
	if file.triples, err = readTriples(env, s, s.On); err != nil {
		return file, err
	}
	known := options.Find(s.With, knownOption)
	if known == nil {
		return file, nil
	}
	paths, err := options.Texts(env, *known)
	for _, path := range paths {
		triples, err := readTriples(env, s, query.Term{Pos: known.Items[0].Pos, Kind: query.Literal, Text: path})
		if err != nil {
			return file, err
		}
		file.known = append(file.known, triples...)
	}
	return file, err
}

func readTriples(env *stmt.Env, s *query.Evaluate, file query.Term) (triples []triple, err error) {
	const bytesPerTriple = 160
	err = load.Triples(env, file, s.Format, s.With, func(source, relation, target string, line int) error {
		triples = append(triples, triple{source, relation, target, line})
		return env.Reserve(int64(bytesPerTriple + len(source) + len(relation) + len(target)))
	})
	return triples, err
}

// relations lists the file's relations that have edges to learn from.
func (f testFile) relations(tx *storage.Tx) (listed []query.Name) {
	seen := map[string]bool{}
	for _, t := range f.triples {
		if r := tx.RelationNamed(t.relation); r != nil && r.Edges > 0 && !seen[t.relation] {
			listed = append(listed, query.Name{Text: t.relation})
			seen[t.relation] = true
		}
	}
	return listed
}

// testSet is a file in ids. Unknown nodes have ids beyond the stored ones.
type testSet struct {
	tx           *storage.Tx
	edges, known []models.Edge
	unknownNodes map[string]models.Node
	// unknownRelations holds the relation of each triple whose relation is not stored.
	unknownRelations []string
}

func (f testFile) resolve(env *stmt.Env, tx *storage.Tx) (*testSet, error) {
	t := &testSet{tx: tx, unknownNodes: map[string]models.Node{}}
	anyKnown := false
	for _, row := range f.triples {
		e, ok := t.edge(row)
		switch {
		case env.Ctx.Err() != nil:
			return nil, env.Ctx.Err()
		case !ok:
			t.unknownRelations = append(t.unknownRelations, row.relation)
			continue
		case t.hasBothNodes(e) && tx.Weight(storage.NodeID(e.Source), storage.RelationID(e.Relation), storage.NodeID(e.Target)) > 0:
			return nil, f.fault(row.line, "this test edge is already stored", "a model must not be tested on what it has seen: load the training edges only")
		}
		t.edges = append(t.edges, e)
		anyKnown = anyKnown || t.hasBothNodes(e)
	}
	if !anyKnown {
		return nil, f.fault(0, "no row names a stored relation between two stored nodes", "load the training edges first, and read both files in the same FORMAT")
	}
	for _, row := range f.known {
		if e, ok := t.edge(row); ok {
			t.known = append(t.known, e)
		}
	}
	return t, env.Ctx.Err()
}

func (f testFile) fault(line int, message, hint string) error {
	return &value.Error{Kind: value.ErrBadInput, Input: value.InputPlace{File: f.name, Line: line}, Message: message, Hint: hint}
}

func (t *testSet) edge(row triple) (models.Edge, bool) {
	r := t.tx.RelationNamed(row.relation)
	if r == nil {
		return models.Edge{}, false
	}
	return models.Edge{Source: t.node(row.source, r, storage.Forward), Relation: models.Relation(r.ID), Target: t.node(row.target, r, storage.Backward)}, true
}

func (t *testSet) node(text string, r *storage.Relation, end storage.Direction) models.Node {
	if n, ok, _ := names.Lookup(t.tx, text, names.At(r, end)); ok {
		return models.Node(n)
	}
	if _, seen := t.unknownNodes[text]; !seen {
		t.unknownNodes[text] = models.Node(t.tx.NodeBound() + len(t.unknownNodes))
	}
	return t.unknownNodes[text]
}

func (t *testSet) hasBothNodes(e models.Edge) bool {
	return int(max(e.Source, e.Target)) < t.tx.NodeBound()
}

// answerable returns the test edges of the relations that m has learned. The others
// would say nothing about it, so they are left out with a notice.
func (t *testSet) answerable(env *stmt.Env, m model) (edges []models.Edge) {
	learned := map[models.Relation]bool{}
	for _, r := range m.relations(t.tx) {
		learned[models.Relation(r.ID)] = true
	}
	left := slices.Clone(t.unknownRelations)
	for _, e := range t.edges {
		if learned[e.Relation] {
			edges = append(edges, e)
		} else {
			left = append(left, names.RelationName(t.tx, e.Relation))
		}
	}
	if count := len(left); count > 0 {
		slices.Sort(left)
		env.Notice("left out %s of relations that the model has not learned: %s", phrase.Count(count, "triple"), phrase.Some(slices.Compact(left), query.QuoteName))
	}
	return edges
}
