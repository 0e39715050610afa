package topics

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// showTopics has a column for each type of terms. The columns must be known before
// any training, so they follow from the view's relations, not from its model.
func (h handlers) showTopics(env *stmt.Env, s *query.ShowTopics) (stmt.Table, error) {
	var types []storage.TypeID
	rows := func(_ *stmt.Env, r *reader, page stmt.Page, yield stmt.Yield) error {
		listTopics(r, types, min(page.Start, r.topics()), min(page.End, r.topics()), yield)
		return nil
	}
	t, err := newTable(env, &source{catalog: h.catalog, using: s.Using}, s.Limit, stmt.NoLimit, rows)
	if err != nil {
		return nil, err
	}
	return t, env.Read(func(tx *storage.Tx) error {
		types = termTypes(tx, t.source.view.Inputs(tx))
		t.columns = topicColumns(tx, types)
		return nil
	})
}

// termTypes lists words first, then the linked types, then the rest, each by name.
func termTypes(tx *storage.Tx, in views.Inputs) []storage.TypeID {
	linked := typesAt(tx, in.For, storage.Forward, storage.Backward)
	rank := func(t storage.TypeID) int {
		switch {
		case typeName(tx, t) == words.Type:
			return 0
		case slices.Contains(linked, t):
			return 1
		}
		return 2
	}
	return slices.SortedFunc(slices.Values(union(typesAt(tx, in.From, storage.Backward), linked...)), func(a, b storage.TypeID) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(typeName(tx, a), typeName(tx, b)))
	})
}

func typeName(tx *storage.Tx, t storage.TypeID) string { return tx.Type(t).Name }

func topicColumns(tx *storage.Tx, types []storage.TypeID) []value.Column {
	columns := []value.Column{value.IntColumn("topic"), value.FloatColumn("share")}
	last := []value.Column{value.FloatColumn("coherence"), value.TextColumn("name")}
	for _, t := range types {
		name := cmp.Or(typeName(tx, t), "node")
		for slices.Contains(value.Names(slices.Concat(columns, last)), name) {
			name += "_terms"
		}
		columns = append(columns, value.TextColumn(name))
	}
	return append(columns, last...)
}

func listTopics(r *reader, types []storage.TypeID, first, end int, yield stmt.Yield) {
	var termsByType [][]value.Value
	for _, t := range types {
		termsByType = append(termsByType, r.termCells(first, end, t))
	}
	for z := first; z < end; z++ {
		row := []value.Value{value.Int(z + 1), value.Float(r.model.Shares()[z])}
		for _, terms := range termsByType {
			row = append(row, terms[z-first])
		}
		var coherence, name value.Value
		if all := r.model.Coherences(); all != nil {
			coherence = value.Float(all[z])
		}
		if given := r.view.TopicName(z); given != "" {
			name = value.Text(given)
		}
		if !yield(append(row, coherence, name)...) {
			return
		}
	}
}

// showTopic applies LIMIT and OFFSET to each type's terms.
func (h handlers) showTopic(env *stmt.Env, s *query.ShowTopic) (stmt.Table, error) {
	if s.Topic.Kind != query.Variable {
		if _, err := env.Number(s.Topic, "the topic"); err != nil {
			return nil, err
		}
	}
	rows := func(env *stmt.Env, r *reader, page stmt.Page, yield stmt.Yield) error {
		z, found, err := r.topic(env, s.Topic)
		if !found {
			return err
		}
		for _, t := range r.model.TermTypes() {
			terms := r.model.Terms(z, z+1, t, models.ByProbability, models.Selection{Limit: page.End, Accept: r.isLive})[0]
			typ := value.Text(typeName(r.tx, t))
			for _, term := range stmt.Cut(terms, page) {
				if !yield(typ, value.Node(term.Node), value.Float(term.Probability), value.Float(term.Relevance(models.ByRelevance))) {
					return nil
				}
			}
		}
		return nil
	}
	return newTable(env, &source{catalog: h.catalog, using: s.Using}, s.Limit, usualLimit, rows,
		value.TextColumn("type"), value.NodeColumn("node"), value.FloatColumn("probability"), value.FloatColumn("relevance"))
}

func (h handlers) showBlocks(env *stmt.Env, s *query.ShowBlocks) (stmt.Table, error) {
	rows := func(env *stmt.Env, r *reader, page stmt.Page, yield stmt.Yield) error {
		const bytesPerBlock = 24
		topics := r.topics()
		if err := env.Reserve(bytesPerBlock * int64(topics*topics)); err != nil {
			return err
		}
		blocks := slices.Concat(r.model.Blocks()...)
		if len(blocks) == 0 {
			return value.Errorf(value.ErrInvalid, s.Using.Model.Pos, "model %s has no links, and so no blocks", r.quotedName()).
				WithHint("name the links after FOR in CREATE MODEL")
		}
		for _, cell := range stmt.Cut(largestFirst(blocks), page) {
			if !yield(value.Int(cell/topics+1), value.Int(cell%topics+1), value.Float(blocks[cell])) {
				break
			}
		}
		return nil
	}
	return newTable(env, &source{catalog: h.catalog, using: s.Using, needsLinks: true}, s.Limit, stmt.NoLimit, rows,
		value.IntColumn("from_topic"), value.IntColumn("to_topic"), value.FloatColumn("probability"))
}

func (h handlers) renameTopic(env *stmt.Env, s *query.RenameTopic) (value.Result, error) {
	const maxRunes = 200
	name, err := env.Text(s.To)
	if err != nil {
		return value.Result{}, err
	}
	if utf8.RuneCountInString(name) > maxRunes || !utf8.ValidString(name) {
		return value.Result{}, value.Errorf(value.ErrInvalid, s.To.Pos, "a topic's name must be UTF-8 text of at most %d characters", maxRunes)
	}
	var summary string
	err = env.Write(func(tx *storage.Tx) error {
		// The number is that of the topic that the user has seen, so nothing is trained here.
		src := &source{catalog: h.catalog, using: s.Using}
		if err := src.bind(env, tx); err != nil {
			return err
		}
		view, err := h.catalog.Stored(env, tx, query.Name{Pos: s.Using.Model.Pos, Text: src.view.Name()})
		if errors.Is(err, value.ErrNotFound) {
			return value.Errorf(value.ErrNoModel, s.Using.Model.Pos, "that model has not been trained yet").WithHint("SHOW TOPICS trains it, and lists its topics")
		}
		if err != nil {
			return err
		}
		r := newReader(env, tx, view)
		z, _, err := r.topic(env, s.Topic)
		if err != nil {
			return err
		}
		summary = fmt.Sprintf("renamed topic %d of model %s", z+1, r.quotedName())
		return src.view.NameTopic(tx, z, name)
	})
	return value.Result{Summary: summary}, err
}
