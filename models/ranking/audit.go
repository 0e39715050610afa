package ranking

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kgdb/kgdb/internal/topk"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/calibrate"
	"github.com/kgdb/kgdb/models/internal/logistic"
)

// auditWeights give the log odds that a stored edge is wrong. By Bayes' rule
// those are, from either end,
//
//	log P(this answer | a slip) − log P(this answer | the evidence) + constant
//
// A slip picks an answer about as often as it is stored, and the evidence gives it
// its softmax share with the edge hidden. So an answer is doubtful if it is
// common and yet has little evidence here, and not if it is merely rare. The
// weights are those of logistic regression on 63 relations of five benchmarks, in
// which 4% of the edges had been given the target of another.
var auditWeights = struct {
	forward, backward endWeights
	// size weighs the logarithm of the relation's number of edges.
	size, constant float64
}{
	forward:  endWeights{share: -0.82, silence: -0.45, rival: 0.38, novelty: 0.06, answers: 0.22, isolation: -0.33},
	backward: endWeights{share: -0.44, novelty: -0.32, answers: 0.65, isolation: -1.27},
	size:     -0.72,
	constant: -4.32,
}

// endWeights weigh what the question from one end of an edge shows.
type endWeights struct {
	// share weighs the logarithm of the edge's share. silence is added if the model
	// has no evidence on the edge at all, which says less than a tiny share does.
	share, silence float64
	// rival weighs the logarithm of the best rival's score, and novelty that of the
	// part of the evidence which the end's other answers leave over.
	rival, novelty float64
	// answers weighs the logarithm of the end's number of answers. isolation weighs
	// one over its degree: the graph cannot object to what it knows nothing of.
	answers, isolation float64
}

// ofQuestion returns the terms that need the model. The floors keep a share that
// is all but 0 from deciding alone.
func (w endWeights) ofQuestion(share, rival, logNovelty float64) float64 {
	const leastShare = 0.001
	const leastRival = 0.004
	logOdds := w.share*math.Log(share+leastShare) + w.rival*math.Log(rival+leastRival) + w.novelty*logNovelty
	if share == 0 {
		logOdds += w.silence
	}
	return logOdds
}

// ofNode returns the other terms.
func (w endWeights) ofNode(row models.Row, step models.Step) float64 {
	return w.answers*math.Log(float64(len(row.Neighbours(step)))) + w.isolation/float64(row.Degree())
}

// Suspect is a stored edge, scored with itself hidden.
type Suspect struct {
	Pair
	// Doubt is about the chance that the edge is wrong, if one in 25 is.
	Doubt float64
	// Rival is the source's best answer that is not stored, if it outranks the
	// target, and otherwise NoNode.
	Rival models.Node
}

// suspect is a Suspect with the terms of its log odds so far.
type suspect struct {
	Suspect
	logOdds float64
}

func (s suspect) compare(other suspect) int {
	return cmp.Or(cmp.Compare(other.logOdds, s.logOdds), cmp.Compare(s.Source, other.Source), cmp.Compare(s.Target, other.Target))
}

// Audit returns the stored edges of r that the rest of the graph contradicts, the
// most doubtful first. It asks for every edge from its source, and then from its
// target if that could still put it on the list.
func (m *Model) Audit(ctx context.Context, job Job, r models.Relation, limit int) ([]Suspect, error) {
	suspects, err := m.askSources(ctx, job, r)
	if err != nil {
		return nil, err
	}
	symmetric := job.Graph.Relations[r].Symmetric
	worst := topk.NewShared(roomFor(limit, symmetric), suspect.compare, job.Reserve)
	if back := job.Graph.Reverse(r.Forward()); m.Answers(back) {
		err = m.askTargets(ctx, job, back, suspects, worst)
	} else {
		for i := range suspects { // each source gets the share that chance gives it
			answers := job.Graph.Row(suspects[i].Source).Neighbours(r.Forward())
			suspects[i].logOdds += auditWeights.backward.ofQuestion(float64(len(answers))/float64(len(suspects)), 0, 0)
		}
		err = worst.Add(suspects)
	}
	if err != nil {
		return nil, err
	}
	var listed []Suspect
	for _, s := range firstPairs(worst.Sorted(), func(s suspect) Pair { return s.Pair }, limit, symmetric) {
		s.Doubt = logistic.Sigmoid(s.logOdds)
		listed = append(listed, s.Suspect)
	}
	return listed, nil
}

// askSources returns every edge of r, with all but the terms of its backward question.
func (m *Model) askSources(ctx context.Context, job Job, r models.Relation) ([]suspect, error) {
	const bytesPerEdge = 96 // a suspect, and its share of a list of targets
	g := job.Graph
	step := r.Forward()
	sources := g.Sources([]models.Step{step})[step]
	starts := make([]int, len(sources)+1)
	for i, source := range sources {
		starts[i+1] = starts[i] + len(g.Row(source).Neighbours(step))
	}
	edges := starts[len(sources)]
	if err := job.Reserve(int64(edges) * bytesPerEdge); err != nil {
		return nil, err
	}
	suspects := make([]suspect, edges)
	w := &auditWeights
	common := w.constant + w.size*math.Log(float64(edges))
	return suspects, m.forEach(ctx, job, step, "auditing", len(sources), func(ctx context.Context, a *Asker, i int) error {
		source := sources[i]
		own := suspects[starts[i]:starts[i]:starts[i+1]]
		ofSource := common + w.forward.ofNode(g.Row(source), step)
		return a.leaveOut(ctx, source, w.forward, func(edge, rival calibrate.Candidate, logOdds float64) {
			s := Suspect{Pair: Pair{source, edge.Node, a.scorer.Probability(edge.Raw)}, Rival: models.NoNode}
			if rival.Raw > edge.Raw {
				s.Rival = rival.Node
			}
			own = append(own, suspect{s, ofSource + logOdds + w.backward.ofNode(g.Row(edge.Node), g.Reverse(step))})
		})
	})
}

// askTargets completes the log odds of the suspects, and offers them to worst.
func (m *Model) askTargets(ctx context.Context, job Job, back models.Step, suspects []suspect, worst *topk.Shared[suspect]) error {
	slices.SortFunc(suspects, func(a, b suspect) int {
		return cmp.Or(cmp.Compare(a.Target, b.Target), cmp.Compare(a.Source, b.Source))
	})
	type target struct {
		suspects []suspect
		bound    float64
	}
	var targets []target
	// A backward question adds the most at the least share and novelty.
	mostAdded := auditWeights.backward.ofQuestion(0, 0, calibrate.LeastLogNovelty)
	for len(suspects) > 0 {
		own := suspects[:len(job.Graph.Row(suspects[0].Target).Neighbours(back))]
		targets = append(targets, target{own, slices.MinFunc(own, suspect.compare).logOdds + mostAdded})
		suspects = suspects[len(own):]
	}
	slices.SortFunc(targets, func(a, b target) int { return cmp.Compare(b.bound, a.bound) })
	return m.forEach(ctx, job, back, "auditing backwards", len(targets), func(ctx context.Context, a *Asker, i int) error {
		own := targets[i].suspects
		if threshold, full := worst.Threshold(); full && targets[i].bound < threshold.logOdds {
			return nil
		}
		err := a.leaveOut(ctx, own[0].Target, auditWeights.backward, func(edge, _ calibrate.Candidate, logOdds float64) {
			at, _ := slices.BinarySearch(a.scorer.Stored(own[0].Target), edge.Node)
			own[at].logOdds += logOdds
		})
		return cmp.Or(err, worst.Add(own))
	})
}

// leaveOut visits each stored answer of a node while it is hidden, with its best
// rival and the question's terms of the log odds.
func (a *Asker) leaveOut(ctx context.Context, n models.Node, w endWeights, visit func(edge, rival calibrate.Candidate, logOdds float64)) error {
	s := a.scorer
	stored := s.Stored(n)
	for _, hidden := range s.Groups(stored) {
		if err := ctx.Err(); err != nil {
			return err
		}
		edges := a.scoreTargets(ctx, models.Question{Source: n, Hidden: hidden}, hidden)
		rival := calibrate.Candidate{Node: models.NoNode, Raw: calibrate.NoEvidence}
		for _, c := range s.Candidates {
			if c.Raw > rival.Raw && !models.Among(stored, c.Node) && s.Eligible(c.Node) {
				rival = c
			}
		}
		for _, edge := range edges {
			share := s.Share(edge.Raw) * float64(len(hidden)) // those hidden together split it
			visit(edge, rival, w.ofQuestion(share, s.Probability(rival.Raw), s.LogNovelty()))
		}
	}
	return nil
}
