package predict

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// set turns the members of {…} into the edges of a node that is not stored.
type set struct {
	env   *stmt.Env
	tx    *storage.Tx
	graph *models.Graph
	// byType remembers stepsToType.
	byType map[storage.TypeID][]models.Step
	// own lists the types that the new node may have, and profile the only
	// relations that it may have, if the model says.
	own        []storage.Type
	profile    []models.Relation
	neighbours []models.Neighbour
	skipped    []string
}

// newSet prepares for a new node at one end of r.
func newSet(env *stmt.Env, tx *storage.Tx, r *storage.Relation, end storage.Direction, profile []models.Relation) *set {
	return &set{env: env, tx: tx, graph: env.LiveGraph(tx), own: tx.EndTypes(r.ID, end), profile: profile, byType: map[storage.TypeID][]models.Step{}}
}

func hasType(types []storage.Type, id storage.TypeID) bool {
	return slices.ContainsFunc(types, func(t storage.Type) bool { return t.ID == id })
}

func (s *set) addAll(term query.Term) error {
	for _, member := range term.Members {
		values, err := s.env.Values(member.Term)
		if err != nil {
			return err
		}
		for _, v := range values {
			if err := cmp.Or(s.env.Ctx.Err(), s.addMember(member, v.String())); err != nil {
				return err
			}
		}
	}
	if len(s.neighbours) > 0 {
		return nil
	}
	return value.Errorf(value.ErrNotFound, term.Pos, "no member of this set is a node that the model can use").
		WithHint("name stored nodes with their types, as in {word:parsing, year:2010}")
}

func (s *set) addMember(member query.Member, text string) error {
	if member.Prose {
		return s.addWords(text)
	}
	found, err := s.find(member.Term, text)
	if err == nil && (len(found) == 0 || !s.join(found[0], 1)) {
		s.skipped = append(s.skipped, text)
	}
	return err
}

func (s *set) addWords(text string) error {
	counted, err := words.Count(s.env.Ctx, text)
	for i := 0; i < len(counted) && err == nil; i, err = i+1, s.env.Ctx.Err() {
		c := counted[i]
		// Stop words are skipped quietly, unless the load kept them.
		if n, ok := s.tx.Node(words.Type + ":" + c.Word); (!ok || !s.join(n, c.Count)) && !words.English().Has([]byte(c.Word)) {
			s.skipped = append(s.skipped, c.Word)
		}
	}
	return err
}

// find returns the node that a member names, if any. A name without its type
// will do if only one node of that name can be joined to the new node.
func (s *set) find(member query.Term, text string) ([]storage.NodeID, error) {
	if n, ok := s.tx.Node(text); ok {
		return []storage.NodeID{n}, nil
	}
	if member.Untyped {
		return nil, nil
	}
	named := slices.DeleteFunc(s.tx.Named(text), func(n storage.NodeID) bool { return len(s.ways(n)) == 0 })
	if len(named) > 1 {
		return nil, value.Errorf(value.ErrAmbiguous, member.Pos, "%s names %d nodes", names.Brief(text), len(named)).
			WithHint("write its type, as in %s", names.Brief(s.tx.Text(named[0])))
	}
	return named, nil
}

func (s *set) join(n storage.NodeID, count int) bool {
	ways := s.ways(n)
	for _, way := range ways {
		s.neighbours = append(s.neighbours, models.Neighbour{Step: way, Node: models.Node(n), Weight: float32(count)})
	}
	return len(ways) > 0
}

// ways lists the steps that join the new node to n. Of those that suit n's type it
// prefers the forward ones, and then the ones by which n is reached already.
func (s *set) ways(n storage.NodeID) []models.Step {
	var reaching []models.Step
	for _, run := range s.graph.Row(models.Node(n)).Runs {
		if step := s.graph.Reverse(run.Step); s.canTake(step) {
			reaching = append(reaching, step)
		}
	}
	if ways := forwards(reaching); len(ways) > 0 {
		return ways
	}
	suiting := s.stepsToType(s.tx.TypeOf(n))
	if ways := forwards(suiting); len(ways) > 0 {
		return ways
	}
	if len(reaching) > 0 {
		return reaching
	}
	return suiting
}

func forwards(steps []models.Step) []models.Step {
	return slices.DeleteFunc(slices.Clone(steps), models.Step.IsBackward)
}

// stepsToType lists the steps that the new node can take to a node of that type.
func (s *set) stepsToType(typ storage.TypeID) []models.Step {
	steps, known := s.byType[typ]
	if known {
		return steps
	}
	for step := range models.Step(s.graph.Steps()) {
		if s.canTake(step) && hasType(s.typesAt(step^1), typ) {
			steps = append(steps, step)
		}
	}
	s.byType[typ] = steps
	return steps
}

// canTake reports whether the new node can have an edge along step.
func (s *set) canTake(step models.Step) bool {
	switch r := s.graph.Relations[step.Relation()]; {
	case r.Edges == 0 || r.Symmetric && step.IsBackward():
		return false
	case len(s.profile) > 0:
		return !step.IsBackward() && slices.Contains(s.profile, step.Relation())
	}
	return slices.ContainsFunc(s.typesAt(step), func(t storage.Type) bool { return hasType(s.own, t.ID) })
}

// typesAt lists the types of the nodes that have an edge along step.
func (s *set) typesAt(step models.Step) []storage.Type {
	return s.tx.EndTypes(storage.RelationID(step.Relation()), storage.Direction(step&1))
}

// profileOf returns the FROM clause of the automatic view for a set, or nil if
// a member is joined in a way that FROM cannot express.
func profileOf(neighbours []models.Neighbour, target models.Relation) (profile []models.Relation) {
	for _, n := range neighbours {
		if n.Step.IsBackward() || n.Step.Relation() == target {
			return nil
		}
		profile = append(profile, n.Step.Relation())
	}
	return profile
}

func noticeSkipped(env *stmt.Env, skipped []string) {
	const mostListed = 8
	slices.Sort(skipped)
	if skipped = slices.Compact(skipped); len(skipped) == 0 {
		return
	}
	var listed []string
	for _, text := range skipped[:min(len(skipped), mostListed)] {
		listed = append(listed, names.Brief(text))
	}
	if len(skipped) > mostListed {
		listed = append(listed, "…")
	}
	env.Notice("skipped %s that the model cannot use: %s", phrase.Count(len(skipped), "member"), strings.Join(listed, ", "))
}
