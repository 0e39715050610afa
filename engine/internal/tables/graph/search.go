package graph

import (
	"github.com/kgdb/kgdb/engine/internal/budget"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/tables/graph/internal/bm25"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// searchTable is SEARCH.
type searchTable struct {
	*query.Search
	page    stmt.Page
	corpora *bm25.Cache

	// searcher and corpus serve all inputs. They are set by the first that needs them.
	searcher *words.Searcher
	corpus   *bm25.Corpus
}

func bindSearch(env *stmt.Env, s *query.Search, corpora *bm25.Cache) (_ stmt.Table, err error) {
	t := &searchTable{Search: s, corpora: corpora}
	t.page, err = env.Page(s.Limit, usualLimit)
	return stmt.NewTable(t.scan, value.NodeColumn("node"), value.FloatColumn("score")), err
}

func (t *searchTable) scan(env *stmt.Env, tx *storage.Tx, yield stmt.Yield) (outcome stmt.Outcome, err error) {
	r := tx.RelationNamed(words.Type)
	if r == nil {
		return outcome, value.Errorf(value.ErrNotFound, t.Position(), "there are no word edges to search").
			WithHint("declare a relation of texts with CREATE RELATION … FULLTEXT, or LOAD texts or records with prose")
	}
	found, err := t.findWords(env, tx)
	if err != nil || len(found) == 0 {
		return outcome, err
	}
	if t.corpus == nil {
		if t.corpus, err = t.corpora.Corpus(env, tx, r); err != nil {
			return outcome, err
		}
	}
	memory := budget.Claim{Budget: env.Budget}
	defer memory.ReleaseAll()
	var hits scoredNodes
	if hits.nodes, hits.scores, err = t.corpus.Score(env.Ctx, tx, found, memory.Reserve); err != nil {
		return outcome, err
	}
	return outcome, hits.list(env.Ctx, tx, t.page, memory.Reserve, yield)
}

// findWords returns the stored words of the query. For a node, that is its name.
func (t *searchTable) findWords(env *stmt.Env, tx *storage.Tx) ([]words.QueryWord, error) {
	v, err := env.Value(t.Text)
	if err != nil {
		return nil, err
	}
	text := v.String()
	if v.Kind() == value.NodeKind {
		text = tx.Name(v.Node())
	}
	if t.searcher == nil {
		t.searcher = words.NewSearcher(tx)
	}
	found, unknown, err := t.searcher.Find(env.Ctx, text)
	switch {
	case err != nil || t.Text.Kind == query.Variable:
	case len(unknown) > 0:
		env.Notice("words that no record has: %s", phrase.Some(unknown, names.Brief))
	case len(found) == 0:
		env.Notice("the query has no words but those that LOAD leaves out, such as numbers and stop words")
	}
	return found, err
}
