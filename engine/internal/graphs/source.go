package graphs

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/storage"
)

// ProseType is the type of the nodes that hold whole texts. Models never read them.
const ProseType = "text"

// Readable reports whether models may read r: it holds neither guesses nor
// only prose.
func Readable(tx *storage.Tx, r *storage.Relation) bool {
	if r.Guess {
		return false
	}
	prose, ok := tx.TypeNamed(ProseType)
	return !ok || !allOfType(r.Ends[0], prose) && !allOfType(r.Ends[1], prose)
}

// TouchesProse reports whether prose stands at an end of r. Models do not read those edges.
func TouchesProse(tx *storage.Tx, r *storage.Relation) bool {
	prose, ok := tx.TypeNamed(ProseType)
	isProse := func(t storage.Type) bool { return t.ID == prose }
	return ok && (slices.ContainsFunc(tx.EndTypes(r.ID, storage.Forward), isProse) ||
		slices.ContainsFunc(tx.EndTypes(r.ID, storage.Backward), isProse))
}

func allOfType(end storage.End, t storage.TypeID) bool {
	shared, ok := end.SharedType()
	return ok && shared == t
}

// layout is what is known of one version of the graph before any row is read.
type layout struct {
	models.Schema
	// revisions is indexed by relation.
	revisions []revision
	prose     storage.TypeID // Untyped if there is none
	// lastStep is the highest step that models may read.
	lastStep models.Step
	// soleSteps lists some steps whose nodes have no other edges, as a word has none
	// but those to its documents. The stored degrees give such a hub's whole row.
	soleSteps []models.Step
	// hides says that models may not read some edges.
	hides bool
}

func layoutOf(tx *storage.Tx) *layout {
	l := &layout{revisions: make([]revision, tx.RelationBound())}
	l.Schema = models.Schema{Nodes: tx.NodeBound(), Types: tx.TypeBound(), Relations: make([]models.RelationInfo, tx.RelationBound())}
	if prose, ok := tx.TypeNamed(ProseType); ok {
		l.prose = prose
	}
	for r := range tx.Relations() {
		l.Relations[r.ID].Symmetric = r.Symmetric
		if !Readable(tx, r) {
			l.hides = true
			continue
		}
		l.lastStep = max(l.lastStep, r.ID.Backward())
		l.Relations[r.ID].Edges = r.Edges
		l.Relations[r.ID].Runs = r.Ends[storage.Forward].Nodes
		if !r.Symmetric {
			l.Relations[r.ID].Runs += r.Ends[storage.Backward].Nodes
		}
		mixed := TouchesProse(tx, r)
		l.revisions[r.ID] = revision{r.Changes, r.Symmetric, mixed}
		l.hides = l.hides || mixed
	}
	l.soleSteps = l.findSoleSteps(tx)
	return l
}

// findSoleSteps returns the steps whose nodes are of a type that stands at no other end.
// Each costs every row a lookup, so it keeps the few that have the most edges for a node.
func (l *layout) findSoleSteps(tx *storage.Tx) (steps []models.Step) {
	const mostSteps, leastMeanDegree = 3, 16
	endOf := func(step models.Step) storage.End { return tx.Relation(step.Relation()).Ends[directionOf(step)] }
	byType := map[storage.TypeID][]models.Step{}
	for _, r := range l.InUse() {
		for _, step := range []models.Step{r.Forward(), r.Backward()} {
			t, shared := endOf(step).SharedType()
			if !shared {
				return nil
			}
			byType[t] = append(byType[t], step)
		}
	}
	meanDegree := func(step models.Step) int { return l.Relations[step.Relation()].Edges / max(1, endOf(step).Nodes) }
	for _, ofType := range byType {
		if len(ofType) == 1 && meanDegree(ofType[0]) >= leastMeanDegree {
			steps = append(steps, ofType[0])
		}
	}
	slices.SortFunc(steps, func(a, b models.Step) int { return cmp.Or(meanDegree(b)-meanDegree(a), cmp.Compare(a, b)) })
	return steps[:min(len(steps), mostSteps)]
}

// source reads rows from storage, less what models may not read.
type source struct {
	*layout
	tx *storage.Tx
	// types is nil for a lazy graph, which looks each one up.
	types []storage.TypeID
	// segments is scratch space.
	segments []storage.Segment
}

func (s *source) ReadRow(n models.Node, w *models.RowWriter) {
	for arc := range s.tx.Row(n) {
		if !s.hides || s.shows(n, arc) {
			w.Add(stepOf(arc), arc.Neighbour, narrow(arc.Weight))
		}
	}
}

func stepOf(arc storage.Arc) models.Step { return arc.Relation.Forward() | models.Step(arc.Direction) }

func directionOf(step models.Step) storage.Direction { return storage.Direction(step & 1) }

func (s *source) ReadShortRuns(n models.Node, w *models.RowWriter) {
	for _, step := range s.soleSteps {
		if s.deferRun(n, step, w) {
			return
		}
	}
	for next, more := s.readToLongRun(n, s.tx.Row(n), w); more; {
		next, more = s.readToLongRun(n, s.tx.RowFrom(n, next), w)
	}
}

// readToLongRun reads some of n's arcs. If it meets a run that it can defer, it stops
// and returns the step after that.
func (s *source) readToLongRun(n models.Node, arcs iter.Seq[storage.Arc], w *models.RowWriter) (next models.Step, more bool) {
	var step models.Step
	length := 0
	for arc := range arcs {
		if s.hides && !s.shows(n, arc) {
			continue
		}
		if stepOf(arc) != step {
			step = stepOf(arc)
			length = 0
		}
		w.Add(step, arc.Neighbour, narrow(arc.Weight))
		if length++; length == storage.LongRun && s.deferRun(n, step, w) {
			return step + 1, step < s.lastStep
		}
	}
	return 0, false
}

// deferRun defers one of n's runs, if the stored degrees describe it as models see it.
func (s *source) deferRun(n models.Node, step models.Step, w *models.RowWriter) bool {
	s.segments = s.tx.AppendSegments(s.segments[:0], n, step.Relation(), directionOf(step))
	lacksWeight := func(segment storage.Segment) bool { return segment.Weight == 0 }
	if len(s.segments) == 0 || s.revisions[step.Relation()].mixed || slices.ContainsFunc(s.segments, lacksWeight) {
		return false
	}
	segments := make([]models.Segment, len(s.segments))
	var edges int
	var total float64
	for i, segment := range s.segments {
		segments[i] = models.Segment{First: segment.First, Start: uint32(edges)}
		edges += segment.Edges
		total += segment.Weight
	}
	w.Defer(step, segments, edges, total)
	return true
}

func (s *source) ReadEdges(n models.Node, step models.Step, least models.Node, yield func(models.Node, float32) bool) {
	for to, weight := range s.tx.NeighboursFrom(n, step.Relation(), directionOf(step), least) {
		if !yield(to, narrow(weight)) {
			return
		}
	}
}

func (s *source) shows(n models.Node, arc storage.Arc) bool {
	return s.Relations[arc.Relation].Edges > 0 && (!s.revisions[arc.Relation].mixed || !s.isProse(n) && !s.isProse(arc.Neighbour))
}

// hasRow reports whether a live node has an edge that models may read.
func (s *source) hasRow(n models.Node) bool {
	if !s.hides {
		return true
	}
	if s.prose != storage.Untyped && s.isProse(n) {
		return false
	}
	for arc := range s.tx.Row(n) {
		if s.shows(n, arc) {
			return true
		}
	}
	return false
}

func (s *source) Type(n models.Node) models.Type {
	if s.types != nil {
		return s.types[n]
	}
	return s.tx.TypeOf(n)
}

func (s *source) TypeWith(step models.Step) (models.Type, bool) {
	return s.tx.Relation(step.Relation()).Ends[directionOf(step)].SharedType()
}

func (s *source) isProse(n models.Node) bool { return s.Type(n) == s.prose }

// narrow keeps a weight where float32 sums and ratios of weights stay finite.
func narrow(weight float64) float32 { return float32(min(max(weight, 1e-15), 1e15)) }

// read returns the complete graph of rows, or nil if ctx ends first.
func read(ctx context.Context, schema models.Schema, rows models.Source) (*models.Graph, error) {
	g := models.Read(schema, &cancellable{Source: rows, ctx: ctx})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return g, nil
}

// cancellable gives empty rows once its context ends.
type cancellable struct {
	models.Source
	ctx   context.Context
	ended bool
}

func (c *cancellable) ReadRow(n models.Node, w *models.RowWriter) {
	if n%1024 == 0 {
		c.ended = c.ctx.Err() != nil
	}
	if !c.ended {
		c.Source.ReadRow(n, w)
	}
}
