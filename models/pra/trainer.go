package pra

import (
	"cmp"
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// trainer learns the rules of one step after another.
type trainer struct {
	*school
	workers []*worker
	counts  []int32

	ctx       context.Context
	step      models.Step
	rules     *rules
	round     uint64
	tried     map[uint64]bool // the hashes of paths
	meanWidth float32
}

func newTrainer(s *school, threads int) *trainer {
	t := &trainer{school: s, counts: make([]int32, s.graph.Nodes)}
	for range threads {
		t.workers = append(t.workers, new(worker))
	}
	return t
}

// random returns the generator for one piece of work, so that no result depends
// on which goroutine does it.
func (t *trainer) random(piece int) *rand.Rand {
	return rand.New(rand.NewPCG(t.strategy.Seed<<32|uint64(t.step), (t.round<<32|uint64(piece))*hashBase))
}

// train alternates between finding paths that the model lacks and dropping
// those that do not pay, on a few lessons, and then fits all of them.
func (t *trainer) train(ctx context.Context, p *part) error {
	r := &rules{step: p.step, constants: &constants{}}
	p.rules = func() (*rules, error) { return r, nil }
	if p.edges < minEdges {
		return nil
	}
	t.ctx, t.step, t.rules, t.round, t.tried = ctx, p.step, r, 0, map[uint64]bool{}
	sources := t.sources[p.step]
	recent, earlier := t.splitByTime(sources)
	lessons := t.drawLessons(recent, t.random(0))
	if len(lessons) == 0 {
		return nil
	}
	t.propose(lessons)
	r.constants = t.countConstants(earlier)
	contrasts := t.firstContrasts(lessons)
	rounds := knob("rounds", 2)
	for round := range rounds {
		t.round++
		if err := t.findPaths(contrasts); err != nil {
			return err
		}
		batch := window(lessons, round, t.trial*(round+1))
		f, err := t.fit(batch, knob("epochs0", 3), false)
		if err != nil {
			return err
		}
		contrasts = t.mistakes(f, batch)
	}
	t.round++
	if _, err := t.fit(lessons, knob("epochs", 4), true); err != nil {
		return err
	}
	if t.clock != nil {
		r.constants = t.countConstants(sources)
	}
	p.questions, p.features = len(lessons), len(r.features)
	return ctx.Err()
}

// window returns up to size lessons, different ones each round where there are enough.
func window(lessons []lesson, round, size int) []lesson {
	size = min(size, len(lessons))
	from := min(round*size, len(lessons)-size)
	return lessons[from : from+size]
}

func (t *trainer) bindWorkers() {
	for _, w := range t.workers {
		w.bind(t.graph, t.rules, t.reading)
		w.tallies, w.work = make([]tally, len(t.rules.features)), make([]int64, t.rules.trie.Len())
	}
}

// fit sets the weights from the lessons, and prunes the features.
func (t *trainer) fit(lessons []lesson, epochs int, last bool) (*fitter, error) {
	t.bindWorkers()
	examples := make([]example, len(lessons))
	err := inParallel(t.ctx, len(t.workers), len(lessons), func(_ context.Context, worker, i int) error {
		examples[i] = t.workers[worker].example(t.question(lessons[i]), t.clock == nil, t.negatives, t.random(i))
		return nil
	})
	if err != nil {
		return nil, err
	}
	width := 0
	for _, l := range lessons {
		width += t.workers[0].strategyFor(len(t.graph.Row(l.source).Neighbours(t.step))).Size / t.strategy.Size
	}
	t.meanWidth = float32(width) / float32(len(lessons))
	f := newFitter(examples, t.rules.features, &t.config)
	if t.logistic {
		f.intercept = -float32(math.Log(float64(t.graph.Nodes)))
	}
	epochs = max(epochs, min(knob("maxepochs", 12), knob("minsteps", 1500)/len(lessons)))
	if err := f.fit(t.ctx, epochs, t.random(len(lessons))); err != nil {
		return nil, err
	}
	for i := range t.rules.features {
		t.rules.features[i].weights = f.weights[i]
	}
	merits := f.appraise()
	t.record(merits)
	t.prune(merits, len(lessons), last)
	t.choosePopular(examples)
	return f, nil
}

// choosePopular lists the nodes that score best on their own, among those that
// the examples met.
func (t *trainer) choosePopular(examples []example) {
	w := t.workers[0]
	w.bind(t.graph, t.rules, t.reading)
	w.look(models.Question{Source: models.NoNode})
	w.sourceType = models.Untyped
	if !t.independent {
		return
	}
	for _, ex := range examples {
		for _, c := range ex.candidates {
			w.place(c.node)
		}
	}
	nodes := slices.Clone(w.nodes)
	slices.SortFunc(nodes, func(a, b models.Node) int {
		return cmp.Or(cmp.Compare(w.raw[w.place(b)], w.raw[w.place(a)]), cmp.Compare(a, b))
	})
	t.rules.popular = slices.Clone(nodes[:min(len(nodes), knob("popular", 128))])
}

// firstContrasts sets each right answer against another source's.
func (t *trainer) firstContrasts(lessons []lesson) []contrast {
	random := t.random(1)
	var contrasts []contrast
	for _, l := range window(lessons, 2, t.searches) {
		other := lessons[random.IntN(len(lessons))].answers
		c := contrast{l, l.answers[random.IntN(len(l.answers))], other[random.IntN(len(other))]}
		if t.graph.Row(l.source).Weight(t.step, c.wrong) > 0 {
			c.wrong = models.NoNode
		}
		contrasts = append(contrasts, c)
	}
	return contrasts
}

// mistakes draws contrasts as the fitted model would confuse them.
func (t *trainer) mistakes(f *fitter, lessons []lesson) []contrast {
	random := t.random(len(lessons) + 1)
	var contrasts []contrast
	for i := range f.examples {
		ex := &f.examples[i]
		f.score(ex)
		chances := f.chances(ex)
		right := random.IntN(ex.right)
		if random.Float32() < chances[right]*float32(ex.right) || len(chances) == ex.right {
			continue
		}
		var total float32
		for _, chance := range chances[ex.right:] {
			total += chance
		}
		wrong, due := ex.right, random.Float32()*total
		for ; wrong < len(chances)-1 && due > chances[wrong]; wrong++ {
			due -= chances[wrong]
		}
		contrasts = append(contrasts, contrast{lessons[i], ex.candidates[right].node, ex.candidates[wrong].node})
	}
	return contrasts[:min(len(contrasts), t.searches)]
}

// findPaths adds the most promising paths that have not been tried.
func (t *trainer) findPaths(contrasts []contrast) error {
	if len(t.paths) > 0 {
		return nil
	}
	t.bindWorkers()
	for _, w := range t.workers {
		w.reset(t.graph)
	}
	err := inParallel(t.ctx, len(t.workers), len(contrasts), func(_ context.Context, worker, i int) error {
		w := t.workers[worker]
		w.look(t.question(contrasts[i].lesson))
		w.search(&w.view, contrasts[i], t.depth, t.chains, t.random(i))
		return nil
	})
	if err != nil {
		return err
	}
	for _, l := range t.bestLeads() {
		t.addPath(slices.Clone(l.steps[:l.length]))
		if l.sum > 0 {
			t.rules.features[len(t.rules.features)-1].weights[1] = float32(knobf("init", 0.1)) / float32(t.round*t.round)
		}
	}
	t.rules.compile()
	return nil
}

func (t *trainer) bestLeads() []*lead {
	all := &t.workers[0].searcher
	for _, w := range t.workers[1:] {
		for _, l := range w.leads {
			if at, ok := all.byHash[l.hash]; ok {
				sum := &all.leads[at]
				sum.hits, sum.sum, sum.squares = sum.hits+l.hits, sum.sum+l.sum, sum.squares+l.squares
			} else {
				all.byHash[l.hash], all.leads = int32(len(all.leads)), append(all.leads, l)
			}
		}
	}
	type ranked struct {
		*lead
		promise float64
	}
	var leads []ranked
	for i := range all.leads {
		if l := &all.leads[i]; l.hits >= int64(knob("hits", 2)) && !t.tried[l.hash] {
			leads = append(leads, ranked{l, l.promise()})
		}
	}
	slices.SortFunc(leads, func(a, b ranked) int { return cmp.Or(cmp.Compare(b.promise, a.promise), cmp.Compare(a.hash, b.hash)) })
	var best []*lead
	for _, l := range leads[:min(len(leads), t.found)] {
		best = append(best, l.lead)
	}
	return best
}

func (t *trainer) addPath(path models.Path) {
	if hash := hashOf(path); !t.tried[hash] {
		t.tried[hash] = true
		t.rules.features = append(t.rules.features, feature{kind: pathKind, path: path})
	}
}

// propose lists the features that need no search.
func (t *trainer) propose(lessons []lesson) {
	leaving, arriving := map[models.Step]int{}, map[models.Step]int{}
	types, pairs := map[models.Type]int{}, map[uint64]int{}
	t.rules.compile()
	t.bindWorkers()
	w := t.workers[0]
	for _, l := range lessons {
		w.look(models.Question{Source: l.source, Hidden: l.answers})
		for _, fan := range w.view.Start {
			leaving[fan.Step]++
		}
		for _, n := range l.answers {
			for _, run := range t.graph.Row(n).Runs {
				arriving[t.graph.Reverse(run.Step)]++
			}
			types[t.graph.Type(n)]++
			pairs[uint64(t.graph.Type(l.source))<<32|uint64(t.graph.Type(n))]++
		}
	}
	add := func(f feature) { t.rules.features = append(t.rules.features, f) }
	for _, path := range t.paths {
		t.addPath(path)
	}
	if len(t.paths) == 0 {
		t.addPath(nil)
	}
	for _, step := range commonest(leaving, 128, 2) {
		if len(t.paths) == 0 && step != t.step {
			t.addPath(models.Path{step})
		}
		if t.anchors {
			add(feature{kind: anchorKind, path: models.Path{step}})
		}
	}
	if t.anchors {
		add(feature{kind: anchorKind})
		if knob("typeanchor", 0) == 1 {
			add(feature{kind: anchorKind, path: models.Path{1 << 30}})
		}
	}
	if t.biases {
		add(feature{kind: biasKind})
	}
	if t.independent {
		for r, info := range t.graph.Relations {
			if step := models.Relation(r).Forward(); info.Edges > 0 && len(arriving) < knob("degrees", 512) {
				arriving[step]++
				arriving[t.graph.Reverse(step)]++
			}
		}
		add(feature{kind: degreeKind})
		for _, step := range commonest(arriving, knob("degrees", 512), 1) {
			add(feature{kind: degreeKind, path: models.Path{step}})
		}
		if t.graph.Types > 1 {
			for _, target := range commonest(types, 256, 1) {
				add(feature{kind: typeKind, target: target})
			}
			for _, pair := range commonest(pairs, 512, knob("minpair", 2)) {
				if pair>>32 != 0 {
					add(feature{kind: typePairKind, source: models.Type(pair >> 32), target: models.Type(pair)})
				}
			}
		}
	}
	t.rules.compile()
}

// commonest returns up to limit of the keys that were counted least times or more.
func commonest[K cmp.Ordered](counts map[K]int, limit, least int) []K {
	keys := slices.SortedFunc(maps.Keys(counts), func(a, b K) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
	keys = slices.DeleteFunc(keys, func(k K) bool { return counts[k] < least })
	return keys[:min(len(keys), limit)]
}
