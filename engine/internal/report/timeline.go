package report

import (
	"cmp"
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/engine/internal/literal"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/storage"
)

// A timeline has at most maxPeriods, and is estimated from at most maxDated documents.
const maxPeriods, maxDated = 60, 100_000

// timeline is the topics' prevalence over the values of a relation to numbers or dates.
type timeline struct {
	Relation string   `json:"relation"`
	Periods  []period `json:"periods"`
	typ      models.Type
}

// period is one value, or some consecutive ones.
type period struct {
	Name      string  `json:"name"`
	Time      float64 `json:"time"`
	Documents int     `json:"documents"`
	// Prevalence is the mean of their mixtures.
	Prevalence []float32 `json:"prevalence"`
}

// timeline uses the model's first ordered bag, or else the first relation that gives
// its documents years or dates. It is nil if there is neither.
func (r topicReader) timeline() (*timeline, error) {
	_, bags := r.model.Parts()
	relations := slices.SortedFunc(r.tx.Relations(), func(a, b *storage.Relation) int { return cmp.Compare(a.Name, b.Name) })
	for _, amongBags := range []bool{true, false} {
		for _, relation := range relations {
			if slices.Contains(bags, relation.ID) != amongBags {
				continue
			}
			if t := r.timelineOver(relation, amongBags); t != nil {
				return t, r.env.Ctx.Err()
			}
		}
	}
	return nil, r.env.Ctx.Err()
}

// timelineOver is nil unless all of the relation's targets are ordered, and the model knows the sources of two.
func (r topicReader) timelineOver(relation *storage.Relation, anyNumber bool) *timeline {
	const firstYear = 1000
	const lastYear = 2200
	times := map[storage.NodeID]float64{}
	sources := map[storage.NodeID][]models.Node{}
	stride := 1 + relation.Edges/maxDated
	seen := 0
	for e := range r.tx.Edges(relation.ID) {
		seen++
		if r.env.Ctx.Err() != nil {
			return nil
		}
		if seen%stride != 0 {
			continue
		}
		if _, known := times[e.Target]; !known {
			time, ok := literal.Timestamp(r.tx.Name(e.Target))
			if !ok || !anyNumber && (time < firstYear || time > lastYear) {
				return nil
			}
			times[e.Target] = time
		}
		sources[e.Target] = append(sources[e.Target], e.Source)
	}
	values := slices.SortedFunc(maps.Keys(times), func(a, b storage.NodeID) int { return cmp.Or(cmp.Compare(times[a], times[b]), cmp.Compare(a, b)) })
	t := &timeline{Relation: label(relation.Name)}
	for run := range slices.Chunk(values, max(1, (len(values)+maxPeriods-1)/maxPeriods)) {
		p := period{Name: label(r.tx.Name(run[0])), Time: times[run[0]]}
		var documents []models.Node
		for _, value := range run {
			documents = append(documents, sources[value]...)
		}
		if p.Prevalence, p.Documents = r.meanMixture(documents); p.Documents > 0 {
			t.Periods = append(t.Periods, p)
			t.typ = r.tx.TypeOf(run[0])
		}
	}
	if len(t.Periods) < 2 {
		return nil
	}
	return t
}

// meanMixture leaves out the nodes that the model knows nothing about, and counts the others.
func (r topicReader) meanMixture(nodes []models.Node) (mean []float32, count int) {
	sum := make([]float64, r.shown)
	for i := 0; i < len(nodes) && r.env.Ctx.Err() == nil; i++ {
		if mixture := r.model.Mixture(r.graph, nodes[i]); mixture != nil {
			floats.Add(sum, mixture[:r.shown])
			count++
		}
	}
	for i := 0; i < len(sum) && count > 0; i++ {
		mean = append(mean, fourDigits(sum[i]/float64(count)))
	}
	return mean, count
}
