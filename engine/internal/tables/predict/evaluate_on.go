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
	"github.com/kgdb/kgdb/models/evaluate"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// knownOption names files of further true edges, which are not counted as wrong.
const knownOption = "known"

// fileTest is EVALUATE … ON: filtered ranking of the triples in a file.
type fileTest struct {
	protocol
	source    *modelSource
	automatic bool
	file      testFile
}

func (t *fileTest) Columns() []value.Column { return append(rankingColumns(), t.furtherColumns()...) }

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
	test := evaluate.Test{Edges: edges, Known: set.known, Negatives: set.negatives, Direction: t.direction, Unknown: set.byName}
	result, err := evaluate.Edges(env.Ctx, m.Model, job, test)
	if err != nil {
		return outcome, err
	}
	byRelation := reports{}
	for r, report := range result.Reports {
		byRelation[names.RelationName(tx, r)] = report
	}
	var total evaluate.Report
	for relation, report := range byRelation.withTotal() {
		total = report
		yield(append(rankingRow(relation, report), t.furtherCells(report)...)...)
	}
	unknown := 0
	for _, e := range edges {
		if !set.hasBothNodes(e) {
			unknown++
		}
	}
	outcome.Summary = "tested " + phrase.Count(len(edges), "triple")
	if unknown > 0 {
		outcome.Summary += fmt.Sprintf("; %d named an unknown node, which is a miss as an answer; the others have an MRR of %.4f", unknown, total.BothKnown.MRR())
	}
	return outcome, nil
}

// triple is one row of a file.
type triple struct {
	source, relation, target string
	place                    value.InputPlace
}

func (t triple) fault(message, hint string) error {
	return &value.Error{Kind: value.ErrBadInput, Input: t.place, Message: message, Hint: hint}
}

// testFile is what EVALUATE … ON reads.
type testFile struct {
	name                      string
	triples, known, negatives []triple
}

func readTestFile(env *stmt.Env, s *query.Evaluate) (file testFile, err error) {
	if file.name, err = env.Text(s.On); err != nil {
		return file, err
	}
	if file.triples, err = readTriples(env, s, s.On); err != nil {
		return file, err
	}
	if file.known, err = readOptionFiles(env, s, knownOption); err != nil {
		return file, err
	}
	file.negatives, err = readOptionFiles(env, s, negativesOption)
	return file, err
}

// readOptionFiles reads the triples of all the files that an option names.
func readOptionFiles(env *stmt.Env, s *query.Evaluate, name string) (all []triple, err error) {
	option := options.Find(s.With, name)
	if option == nil {
		return nil, nil
	}
	paths, err := options.Texts(env, *option)
	for _, path := range paths {
		triples, err := readTriples(env, s, query.Term{Pos: option.Items[0].Pos, Kind: query.Literal, Text: path})
		if err != nil {
			return nil, err
		}
		all = append(all, triples...)
	}
	return all, err
}

func readTriples(env *stmt.Env, s *query.Evaluate, file query.Term) (triples []triple, err error) {
	const bytesPerTriple = 160
	name, err := env.Text(file)
	if err != nil {
		return nil, err
	}
	err = load.Triples(env, file, s.Format, s.With, func(source, relation, target string, line int) error {
		triples = append(triples, triple{source, relation, target, value.InputPlace{File: name, Line: line}})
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
	tx                      *storage.Tx
	edges, known, negatives []models.Edge
	unknownNodes            map[string]models.Node
	byName                  map[models.Node]models.Question // for the unknown nodes
	// unknownRelations holds the relation of each triple whose relation is not stored.
	unknownRelations []string
}

func newTestSet(tx *storage.Tx) *testSet {
	return &testSet{tx: tx, unknownNodes: map[string]models.Node{}, byName: map[models.Node]models.Question{}}
}

func (f testFile) resolve(env *stmt.Env, tx *storage.Tx) (*testSet, error) {
	t := newTestSet(tx)
	anyKnown := false
	for _, row := range f.triples {
		e, ok := t.edge(row)
		switch {
		case env.Ctx.Err() != nil:
			return nil, env.Ctx.Err()
		case !ok:
			t.unknownRelations = append(t.unknownRelations, row.relation)
			continue
		case t.isStored(e):
			return nil, row.fault("this test edge is already stored", "a model must not be tested on what it has seen: load the training edges only")
		}
		t.edges = append(t.edges, e)
		anyKnown = anyKnown || t.hasBothNodes(e)
	}
	if !anyKnown {
		return nil, triple{place: value.InputPlace{File: f.name}}.fault("no row names a stored relation between two stored nodes", "load the training edges first, and read both files in the same FORMAT")
	}
	for _, row := range f.known {
		if e, ok := t.edge(row); ok {
			t.known = append(t.known, e)
		}
	}
	return t, t.addNegatives(env, f.negatives)
}

// addNegatives refuses a false edge that the graph or the test holds to be true.
func (t *testSet) addNegatives(env *stmt.Env, rows []triple) error {
	if len(rows) == 0 {
		return env.Ctx.Err()
	}
	isTrue := map[models.Edge]bool{}
	for _, e := range slices.Concat(t.edges, t.known) {
		isTrue[e] = true
		if t.tx.Relation(e.Relation).Symmetric {
			isTrue[models.Edge{Source: e.Target, Relation: e.Relation, Target: e.Source}] = true
		}
	}
	for _, row := range rows {
		e, ok := t.edge(row)
		switch {
		case env.Ctx.Err() != nil:
			return env.Ctx.Err()
		case ok && (isTrue[e] || t.isStored(e)):
			return row.fault("this negative edge is stored, known or under test", "a file of negatives lists false edges only")
		case ok:
			t.negatives = append(t.negatives, e)
		}
	}
	if !slices.ContainsFunc(t.negatives, t.hasBothNodes) {
		first := triple{place: value.InputPlace{File: rows[0].place.File}}
		return first.fault("no row names a stored relation between two stored nodes", "negatives are triples, in the same FORMAT as the test")
	}
	return nil
}

func (t *testSet) isStored(e models.Edge) bool {
	return t.hasBothNodes(e) && t.tx.Weight(e.Source, e.Relation, e.Target) > 0
}

func (t *testSet) edge(row triple) (models.Edge, bool) {
	r := t.tx.RelationNamed(row.relation)
	if r == nil {
		return models.Edge{}, false
	}
	return models.Edge{Source: t.node(row.source, r, storage.Forward), Relation: r.ID, Target: t.node(row.target, r, storage.Backward)}, true
}

func (t *testSet) node(text string, r *storage.Relation, end storage.Direction) models.Node {
	if n, ok, _ := names.Lookup(t.tx, text, names.At(r, end)); ok {
		return n
	}
	if _, seen := t.unknownNodes[text]; !seen {
		n := models.Node(t.tx.NodeBound() + len(t.unknownNodes))
		t.unknownNodes[text] = n
		t.byName[n] = askByName(t.tx, text, names.EndType(r, end))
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
		learned[r.ID] = true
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
