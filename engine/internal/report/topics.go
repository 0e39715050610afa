package report

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/storage"
)

// These bound the page. Of the first type a topic lists maxFirstTerms, and of each other maxOtherTerms.
const (
	maxTopics, maxTypes          = 200, 5
	maxFirstTerms, maxOtherTerms = 20, 10
	maxDocuments                 = 6
)

type topicsPart struct {
	Blocks, Links, Inferred *heatMap
	Likelihood              *plot
	Data                    explorerData
	// LeftOut counts the topics that are not shown.
	LeftOut int
}

// explorerData is what explorer.js draws. html/template writes it as JSON.
type explorerData struct {
	Lambda   float64      `json:"lambda"`
	Types    []vocabulary `json:"types"`
	Topics   []topic      `json:"topics"`
	Timeline *timeline    `json:"timeline"`
}

// vocabulary holds the terms of one type that some topic lists.
type vocabulary struct {
	Name string `json:"name"`
	// Shown is how many of them a topic shows.
	Shown     int       `json:"shown"`
	Terms     []string  `json:"terms"`
	Marginals []float32 `json:"marginals"`
}

type topic struct {
	Name      string   `json:"name"`
	Share     float32  `json:"share"`
	Coherence *float64 `json:"coherence"`
	circle
	// Terms has, for each type, the terms that the topic shows at some λ.
	Terms     []termList `json:"terms"`
	Documents []document `json:"documents"`
}

type termList struct {
	// Indexes are those in the vocabulary.
	Indexes       []int     `json:"indexes"`
	Probabilities []float32 `json:"probabilities"`
}

type document struct {
	Name        string  `json:"name"`
	Title       string  `json:"title"`
	Probability float32 `json:"probability"`
}

// topicReader reads a topic model beside the live graph.
type topicReader struct {
	env    *stmt.Env
	tx     *storage.Tx
	graph  *models.Graph
	labels names.Labels
	model  models.TopicModel
	// shown is the number of topics on the page.
	shown int
}

func describeTopics(env *stmt.Env, tx *storage.Tx, view *views.View, model models.TopicModel) (part *topicsPart, err error) {
	shares := model.Shares()
	r := topicReader{env: env, tx: tx, graph: env.LiveGraph(tx), labels: names.LabelsOf(tx), model: model, shown: min(len(shares), maxTopics)}
	part = &topicsPart{Blocks: blockMap(model.Blocks()), Likelihood: likelihoodPlot(model.Likelihoods()), LeftOut: len(shares) - r.shown}
	data := &part.Data
	data.Lambda = models.ByRelevance
	if data.Timeline, err = r.timeline(); err != nil {
		return nil, err
	}
	types := model.TermTypes()
	if data.Timeline != nil && len(types) > 1 {
		types = slices.DeleteFunc(types, func(t models.Type) bool { return t == data.Timeline.typ }) // the timeline says it better
	}
	circles := mapTopics(model.Terms(0, r.shown, types[0], models.ByProbability, r.live(mapTerms)), shares[:r.shown])
	documents := model.Documents(r.live(maxDocuments))
	for z, c := range circles {
		t := topic{Name: label(view.TopicName(z)), Share: float32(shares[z]), circle: c, Documents: r.describeDocuments(documents[z])}
		if all := model.Coherences(); all != nil {
			t.Coherence = &all[z]
		}
		data.Topics = append(data.Topics, t)
	}
	count := maxFirstTerms
	for _, typ := range types[:min(len(types), maxTypes)] {
		v, lists := r.listTerms(typ, count)
		data.Types = append(data.Types, v)
		for z, list := range lists {
			data.Topics[z].Terms = append(data.Topics[z].Terms, list)
		}
		count = maxOtherTerms
	}
	part.Links, part.Inferred, err = r.linkMaps()
	return part, cmp.Or(err, env.Ctx.Err())
}

func (r topicReader) live(limit int) models.Selection {
	return models.Selection{Limit: limit, Accept: func(n models.Node) bool { return r.env.Ctx.Err() == nil && r.tx.Live(n) }}
}

// listTerms gathers the terms that lead at several values of λ, so that the slider can rank them without the model.
func (r topicReader) listTerms(typ models.Type, count int) (vocabulary, []termList) {
	v := vocabulary{Name: label(cmp.Or(r.tx.Type(typ).Name, "untyped")), Shown: count, Terms: []string{}}
	lists := slices.Repeat([]termList{{Indexes: []int{}}}, r.shown)
	indexes := map[models.Node]int{}
	for _, lambda := range []float64{models.ByProbability, 0.8, models.ByRelevance, 0.4, 0.2, 0} {
		for z, terms := range r.model.Terms(0, r.shown, typ, lambda, r.live(count)) {
			for _, term := range terms {
				index, known := indexes[term.Node]
				if !known {
					index = len(v.Terms)
					indexes[term.Node] = index
					v.Terms = append(v.Terms, label(cmp.Or(r.title(term.Node), r.tx.Name(term.Node))))
					v.Marginals = append(v.Marginals, fourDigits(term.Marginal))
				}
				if list := &lists[z]; !slices.Contains(list.Indexes, index) {
					list.Indexes = append(list.Indexes, index)
					list.Probabilities = append(list.Probabilities, fourDigits(term.Probability))
				}
			}
		}
	}
	return v, lists
}

// fourDigits rounds a probability, which makes the page smaller.
func fourDigits(f float64) float32 {
	if float32(f) == 0 {
		return 0
	}
	unit := math.Pow(10, math.Floor(math.Log10(f))-3)
	return float32(math.Round(f/unit) * unit)
}

func (r topicReader) describeDocuments(best []models.Term) []document {
	const maxRunes = 160
	documents := []document{}
	for _, d := range best {
		title := oneLine(cmp.Or(r.title(d.Node), r.prose(d.Node)), maxRunes)
		documents = append(documents, document{Name: label(r.tx.Name(d.Node)), Title: title, Probability: fourDigits(d.Value)})
	}
	return documents
}

// oneLine is the start of a text, with a space for each run of line breaks and other white space.
func oneLine(text string, runes int) string {
	var words []string
	for word := range strings.FieldsSeq(text) {
		if words = append(words, word); len(words) > runes {
			break
		}
	}
	return shorten(strings.Join(words, " "), runes)
}

// title returns a node's label, or else the value of its relation title, or "".
func (r topicReader) title(n models.Node) string {
	if text, found := r.labels.Of(n); found {
		return text
	}
	if title := r.tx.RelationNamed("title"); title != nil {
		for target := range r.tx.Neighbours(n, title.ID, storage.Forward) {
			return r.tx.Name(target)
		}
	}
	return ""
}

// prose returns the first text that a node has, or "".
func (r topicReader) prose(n models.Node) string {
	prose, found := r.tx.TypeNamed(graphs.ProseType)
	for relation := range r.tx.Relations() {
		if !found || !slices.ContainsFunc(r.tx.EndTypes(relation.ID, storage.Backward), func(t storage.Type) bool { return t.ID == prose }) {
			continue
		}
		for target := range r.tx.Neighbours(n, relation.ID, storage.Forward) {
			return r.tx.Name(target)
		}
	}
	return ""
}
