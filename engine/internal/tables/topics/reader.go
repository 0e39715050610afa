package topics

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// reader is one statement's reading of a topic model over the live graph.
type reader struct {
	tx     *storage.Tx
	graph  *models.Graph
	labels names.Labels
	view   *views.View
	model  models.TopicModel
	words  func() words.Finder
	// isLive leaves out the nodes that were deleted since training, and all once the statement is cancelled.
	isLive func(models.Node) bool
	// captions holds each topic's cell of terms, once it has been asked for.
	captions []value.Value
}

func newReader(env *stmt.Env, tx *storage.Tx, view *views.View) *reader {
	ctx := env.Ctx
	model := ranking.Unwrap(view.Model).(models.TopicModel)
	return &reader{
		tx:       tx,
		graph:    env.LiveGraph(tx),
		labels:   names.WantedLabels(env, tx),
		view:     view,
		model:    model,
		words:    sync.OnceValue(func() words.Finder { return words.NewFinder(tx) }),
		isLive:   func(n models.Node) bool { return ctx.Err() == nil && tx.Live(n) },
		captions: make([]value.Value, len(model.Shares())),
	}
}

func (r *reader) topics() int { return len(r.model.Shares()) }

func (r *reader) quotedName() string { return query.QuoteName(r.view.Name) }

// topic returns the index of the topic that a term numbers. An input that numbers none is not found, and no error.
func (r *reader) topic(env *stmt.Env, term query.Term) (topic int, found bool, err error) {
	isInput := term.Kind == query.Variable
	var number float64
	if isInput {
		number = inputNumber(r.tx, env.Input(term.Text))
	} else if number, err = env.Number(term, "the topic"); err != nil {
		return 0, false, err
	}
	if number >= 1 && number <= float64(r.topics()) && number == math.Trunc(number) {
		return int(number) - 1, true, nil
	}
	if isInput {
		return 0, false, nil
	}
	return 0, false, value.Errorf(value.ErrNotFound, term.Pos, "model %s has no topic %s", r.quotedName(), value.Float(number)).
		WithHint("its topics are numbered from 1 to %d", r.topics())
}

// inputNumber reads a number, or a text or a node whose name is one. Anything else is 0.
func inputNumber(tx *storage.Tx, v value.Value) float64 {
	if number, ok := v.Number(); ok {
		return number
	}
	_, name := storage.Split(v.Text(tx))
	number, _ := query.ParseNumber(name)
	return number
}

// termCells returns, for each of the topics from first to before end, the names of its most relevant terms of one type.
func (r *reader) termCells(first, end int, t models.Type) (cells []value.Value) {
	const shown = 10
	for _, terms := range r.model.Terms(first, end, t, models.ByRelevance, models.Selection{Limit: shown, Accept: r.isLive}) {
		var ids, labels []string
		for _, term := range terms {
			name := r.tx.Name(term.Node)
			label, _ := r.labels.Of(term.Node)
			ids = append(ids, listItem(name))
			labels = append(labels, listItem(cmp.Or(label, name)))
		}
		cells = append(cells, value.Labelled(strings.Join(ids, ", "), strings.Join(labels, ", ")))
	}
	return cells
}

func listItem(name string) string {
	if strings.Contains(name, ",") {
		return query.QuoteNode(name)
	}
	return name
}

// caption lists a topic's words, or its next type of terms if it has none. People also see its name.
func (r *reader) caption(topic int) value.Value {
	if r.captions[topic].Kind() == value.TextKind {
		return r.captions[topic]
	}
	cell := value.Text("")
	for _, t := range r.model.TermTypes() {
		if cell.String() == "" {
			cell = r.termCells(topic, topic+1, t)[0]
		}
	}
	if name := r.view.TopicName(topic); name != "" {
		cell = value.Labelled(cell.String(), name+": "+cell.Display())
	}
	r.captions[topic] = cell
	return cell
}

// largestFirst returns the indexes of values. Those that tie keep their order.
func largestFirst(values []float64) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(values[b], values[a]), a-b) })
	return order
}
