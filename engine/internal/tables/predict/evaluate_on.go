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

// triple is one row of a file.
type triple struct {
	source, relation, target string
	line                     int
}

// testFile is what EVALUATE ... ON reads.
type testFile struct {
	name           string
	triples, known []triple
}

func evaluateOn(env *stmt.Env, s *query.Evaluate, request views.LateRequest) (result value.Result, err error) {
	file, err := readTestFile(env, s)
	if err != nil {
		return result, err
	}
	request.Check = func(tx *storage.Tx) error {
		_, err := file.resolve(env, tx)
		return err
	}
	request.Own = append(load.ReadingOptions(), knownOption)
	request.Inputs = func(tx *storage.Tx, _ string) (views.Inputs, error) {
		written := s.Inputs
		if !written.ForAll && len(written.For) == 0 {
			written.For = file.relations(tx)
		}
		if !written.Given() {
			return views.Inputs{}, request.Check(tx)
		}
		return views.InputsOf(tx, written)
	}
	m, err := findModel(env, request)
	if err != nil {
		return result, err
	}
	err = env.Read(func(tx *storage.Tx) error {
		test, err := file.resolve(env, tx)
		if err == nil {
			result, err = m.examine(env, tx, test)
		}
		return err
	})
	return result, err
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
			listed, seen[t.relation] = append(listed, query.Name{Text: t.relation}), true
		}
	}
	return listed
}

// test is a file in ids. Unknown nodes have ids beyond the stored ones.
type test struct {
	tx           *storage.Tx
	edges, known []models.Edge
	strangers    map[string]models.Node
	// unknownRelations counts the triples of each relation that is not stored.
	unknownRelations map[string]int
}

func (f testFile) resolve(env *stmt.Env, tx *storage.Tx) (*test, error) {
	t := &test{tx: tx, strangers: map[string]models.Node{}, unknownRelations: map[string]int{}}
	anyKnown := false
	for _, row := range f.triples {
		e, ok := t.edge(row)
		switch {
		case env.Ctx.Err() != nil:
			return nil, env.Ctx.Err()
		case !ok:
			t.unknownRelations[row.relation]++
			continue
		case t.hasBothNodes(e) && tx.Weight(storage.NodeID(e.Source), storage.RelationID(e.Relation), storage.NodeID(e.Target)) > 0:
			return nil, f.fault(row.line, "this test edge is already stored", "a model must not be tested on what it has seen: load the training edges only")
		}
		t.edges, anyKnown = append(t.edges, e), anyKnown || t.hasBothNodes(e)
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

func (t *test) edge(row triple) (models.Edge, bool) {
	r := t.tx.RelationNamed(row.relation)
	if r == nil {
		return models.Edge{}, false
	}
	return models.Edge{Source: t.node(row.source, r, storage.Forward), Relation: models.Relation(r.ID), Target: t.node(row.target, r, storage.Backward)}, true
}

func (t *test) node(text string, r *storage.Relation, end storage.Direction) models.Node {
	if n, ok, _ := names.Lookup(t.tx, text, names.At(r, end)); ok {
		return models.Node(n)
	}
	if _, seen := t.strangers[text]; !seen {
		t.strangers[text] = models.Node(t.tx.NodeBound() + len(t.strangers))
	}
	return t.strangers[text]
}

func (t *test) hasBothNodes(e models.Edge) bool {
	return int(max(e.Source, e.Target)) < t.tx.NodeBound()
}

// examine ranks the test edges of the relations that m was made for.
func (m model) examine(env *stmt.Env, tx *storage.Tx, t *test) (value.Result, error) {
	reports, left := m.missUnknownRelations(t)
	edges := slices.DeleteFunc(t.edges, func(e models.Edge) bool { return !m.view.All && !slices.Contains(m.view.For, e.Relation) })
	if len(edges) == 0 {
		return value.Result{}, value.Errorf(value.ErrInvalid, query.Position{}, "the file has no edge of a relation that model %s was made for", query.QuoteName(m.view.Name))
	}
	if left += len(t.edges) - len(edges); left > 0 {
		env.Notice("left out %s of relations that the model was not made for", phrase.Count(left, "triple"))
	}
	job, err := m.job(env, tx)
	if err != nil {
		return value.Result{}, err
	}
	rankings, err := m.Evaluate(env.Ctx, job, edges, t.known)
	for r, ranks := range rankings {
		reports[names.RelationName(tx, r)] = ranking.Report{Ranking: ranks}
	}
	result, tested := reportTable(reports, false), len(edges)
	unknown := tested - len(slices.DeleteFunc(edges, func(e models.Edge) bool { return !t.hasBothNodes(e) }))
	result.Summary = fmt.Sprintf("tested %s; %d named an unknown node and counted as misses", phrase.Count(tested, "triple"), unknown)
	return result, err
}

// missUnknownRelations counts the triples of relations that are not stored as
// misses if m is for every relation, and otherwise as left out.
func (m model) missUnknownRelations(t *test) (reports map[string]ranking.Report, left int) {
	reports = map[string]ranking.Report{}
	for relation, triples := range t.unknownRelations {
		if !m.view.All {
			left += triples
			continue
		}
		var report ranking.Report
		for range 2 * triples {
			report.Add(nil, 1)
		}
		reports[relation] = report
	}
	return reports, left
}
