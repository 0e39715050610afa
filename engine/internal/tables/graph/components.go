package graph

import (
	"cmp"
	"context"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/exec"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/tables/graph/internal/components"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/csr"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// componentsTable is COMPONENTS.
type componentsTable struct {
	page stmt.Page
	// via is nil without VIA. machine resolves its relations.
	via     *bind.Automaton
	machine *exec.Machine
}

func bindComponents(env *stmt.Env, s *query.Components) (_ stmt.Table, err error) {
	t := new(componentsTable)
	if s.Via != nil {
		var q *bind.Query
		if q, t.via, err = bind.Route(env, s.Via); err != nil {
			return nil, err
		}
		t.machine = exec.NewMachine(q)
	}
	t.page, err = env.Page(s.Limit, stmt.NoLimit)
	return stmt.NewTable(t.scan, value.NodeColumn("node"), value.IntColumn("component")), err
}

func (t *componentsTable) scan(env *stmt.Env, tx *storage.Tx, yield stmt.Yield) (outcome stmt.Outcome, err error) {
	const bytesPerID, nodesPerCheck = 12, 1 << 12
	defer halt.Catch(&err)
	halt.On(env.Reserve(int64(tx.NodeBound()) * bytesPerID))
	labels, sizes := t.connect(env, tx).Label()
	places := placesBySize(env, tx, labels, sizes)
	offsets, nodes := csr.Group(len(sizes)+1, len(labels), func(n int) int {
		if labels[n] == components.None {
			return len(sizes)
		}
		return int(places[labels[n]])
	})
	if len(sizes) > 0 {
		outcome.Summary = phrase.Count(len(sizes), "component") + "; the largest has " + phrase.Count(int(offsets[1]), "node")
	}
	for i, n := range stmt.Cut(nodes[:offsets[len(sizes)]], t.page) {
		if i%nodesPerCheck == 0 && env.Ctx.Err() != nil || !yield(value.Node(n), value.Int(places[labels[n]]+1)) {
			break
		}
	}
	return outcome, env.Ctx.Err()
}

// connect joins the ends of every edge, or of every match of VIA. It may halt.
func (t *componentsTable) connect(env *stmt.Env, tx *storage.Tx) components.Forest {
	forest := components.NewForest(tx.NodeBound())
	if t.via == nil {
		for r := range tx.Relations() {
			joinEdges(env.Ctx, tx, r.ID, forest)
		}
		return forest
	}
	t.machine.Start(env, tx)
	if t.via.First&bind.Accept != 0 { // every node matches itself
		for n := range storage.NodeID(tx.NodeBound()) {
			if tx.Live(n) {
				forest.Join(n, n)
			}
		}
	}
	if !eachStepMatches(t.via) {
		path := t.readPath(env, tx)
		halt.On(env.Reserve(path.Bytes(tx.NodeBound())))
		halt.On(forest.JoinMatches(env.Ctx, path))
		return forest
	}
	for _, step := range t.via.Steps {
		joinEdges(env.Ctx, tx, t.machine.Relation(step.Relation), forest)
	}
	return forest
}

// eachStepMatches reports whether every edge of a path is a match by itself, as in
// a|b or a+. Longer matches then join nothing more.
func eachStepMatches(a *bind.Automaton) bool {
	for step, follow := range a.Follow {
		if a.First&(1<<step) == 0 || follow&bind.Accept == 0 {
			return false
		}
	}
	return true
}

// joinEdges may halt.
func joinEdges(ctx context.Context, tx *storage.Tx, r storage.RelationID, forest components.Forest) {
	for e := range edgesUntilDone(ctx, tx, r) {
		forest.Join(e.Source, e.Target)
	}
	halt.On(ctx.Err())
}

// readPath may halt.
func (t *componentsTable) readPath(env *stmt.Env, tx *storage.Tx) components.Path {
	read := func(step bind.Step, d storage.Direction) *storage.Adjacency {
		edges, err := env.Adjacency(tx, t.machine.Relation(step.Relation), d)
		halt.On(err)
		return edges
	}
	path := components.Path{Automaton: t.via}
	for _, step := range t.via.Steps {
		path.Along = append(path.Along, read(step, step.Direction))
		path.Against = append(path.Against, read(step, step.Direction.Reverse()))
	}
	return path
}

// placesBySize returns each component's place, from 0, by falling size and then by
// the first text among its nodes. It may halt.
func placesBySize(env *stmt.Env, tx *storage.Tx, labels, sizes []uint32) []uint32 {
	const bytesPerComponent, comparisonsPerCheck = 96, 1 << 12 // with a short text
	halt.On(env.Reserve(int64(len(sizes)) * bytesPerComponent))
	texts := firstTexts(env.Ctx, tx, labels, sizes)
	order := make([]uint32, len(sizes))
	for component := range order {
		order[component] = uint32(component)
	}
	compared := 0
	slices.SortFunc(order, func(a, b uint32) int {
		if compared++; compared%comparisonsPerCheck == 0 {
			halt.On(env.Ctx.Err())
		}
		return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(texts[a], texts[b]))
	})
	places := make([]uint32, len(sizes))
	for place, component := range order {
		places[component] = uint32(place)
	}
	return places
}

// firstTexts returns the first text in each component that has the size of another. It may halt.
func firstTexts(ctx context.Context, tx *storage.Tx, labels, sizes []uint32) []string {
	ofSize := map[uint32]int{}
	for _, size := range sizes {
		ofSize[size]++
	}
	tied := make([]bool, len(sizes))
	for component, size := range sizes {
		tied[component] = ofSize[size] > 1
	}
	texts := make([]string, len(sizes))
	for n, component := range labels {
		if component == components.None || !tied[component] {
			continue
		}
		halt.On(ctx.Err())
		if text := tx.Text(storage.NodeID(n)); texts[component] == "" || text < texts[component] {
			texts[component] = text
		}
	}
	return texts
}
