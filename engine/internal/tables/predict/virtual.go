package predict

import (
	"cmp"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// virtualNode turns the members of {…} into the edges of a node that is not stored.
type virtualNode struct {
	env   *stmt.Env
	tx    *storage.Tx
	graph *models.Graph
	// endType is the one type of its end of the relation, if any. types lists all that it may have.
	endType storage.TypeID
	types   []storage.Type
	// profile lists the only relations that it may have, if the model says.
	profile []models.Relation
	// byType remembers stepsToType.
	byType map[storage.TypeID][]models.Step

	name       string
	neighbours []models.Neighbour
	skipped    []string
}

// newVirtualNode prepares for a new node at one end of r.
func newVirtualNode(env *stmt.Env, tx *storage.Tx, r *storage.Relation, end storage.Direction, profile []models.Relation) *virtualNode {
	return &virtualNode{
		env:     env,
		tx:      tx,
		graph:   env.LiveGraph(tx),
		endType: names.EndType(r, end),
		types:   tx.EndTypes(r.ID, end),
		profile: profile,
		byType:  map[storage.TypeID][]models.Step{},
	}
}

func hasType(types []storage.Type, id storage.TypeID) bool {
	return slices.ContainsFunc(types, func(t storage.Type) bool { return t.ID == id })
}

// question asks about the node that a set describes, with a notice of the members
// that it skips. Only a set with inputs may describe none.
func (node *virtualNode) question(set query.Term) (q models.Question, described bool, err error) {
	if err := node.addAll(set); err != nil {
		return q, false, err
	}
	node.noticeSkipped()
	q = askByName(node.tx, node.name, node.endType)
	q.Neighbours = node.neighbours
	return q, node.isDescribed(), nil
}

func (node *virtualNode) isDescribed() bool { return len(node.neighbours) > 0 || node.name != "" }

// askByName asks about a new node with this text. If that has no type, it gets the usual one.
func askByName(tx *storage.Tx, text string, usual storage.TypeID) models.Question {
	typeName, name := storage.Split(text)
	q := models.Question{Source: models.NoNode, Name: name, Type: usual}
	if typeName != "" {
		q.Type, _ = tx.TypeNamed(typeName) // Untyped if it is new
	}
	return q
}

// impliedProfile returns the FROM clause of the automatic view that ranks target
// for a set, or nil if a member is joined in a way that FROM cannot express.
func (node *virtualNode) impliedProfile(set query.Term, target *storage.Relation) (profile []models.Relation, err error) {
	if slices.ContainsFunc(set.Members, func(member query.Member) bool { return member.Name }) {
		return nil, nil
	}
	if err := node.addAll(set); err != nil {
		return nil, err
	}
	var steps []models.Step
	for _, n := range node.neighbours {
		steps = append(steps, n.Step)
	}
	// The view is chosen before any input has a value.
	for _, member := range set.Members {
		if !isInput(member) {
			continue
		}
		if !member.Prose {
			return nil, value.Errorf(value.ErrInvalid, member.Pos, "a set with a variable needs a named model").
				WithHint("run CREATE MODEL name USING %s FOR %s FROM (...), and ask USING name", usualMethod, query.QuoteName(target.Name))
		}
		if word, ok := node.tx.TypeNamed(words.Type); ok {
			steps = append(steps, forwards(node.stepsToType(word))...)
		}
	}
	for _, step := range steps {
		if step.IsBackward() || step.Relation() == target.ID {
			return nil, nil
		}
		profile = append(profile, step.Relation())
	}
	return profile, nil
}

func isInput(member query.Member) bool { return member.Kind == query.Variable }

func (node *virtualNode) addAll(set query.Term) error {
	for _, member := range set.Members {
		values, err := node.env.Values(member.Term)
		if err != nil {
			return err
		}
		for _, v := range values {
			if err := cmp.Or(node.env.Ctx.Err(), node.addMember(member, v)); err != nil {
				return err
			}
		}
	}
	if node.isDescribed() || slices.ContainsFunc(set.Members, isInput) {
		return nil
	}
	return value.Errorf(value.ErrNotFound, set.Pos, "no member of this set is a node that the model can use").
		WithHint("name stored nodes with their types, as in {word:parsing, year:2010}")
}

func (node *virtualNode) addMember(member query.Member, v value.Value) error {
	switch {
	case v.Kind() == value.NullKind:
		return nil
	case member.Name:
		return node.setName(member.Pos, v.Text(node.tx))
	case member.Prose && v.Kind() == value.NodeKind:
		return node.addWords(node.tx.Name(v.Node()))
	case member.Prose:
		return node.addWords(v.String())
	}
	text := v.Text(node.tx)
	found, err := node.find(member.Term, text)
	if err == nil && (len(found) == 0 || !node.join(found[0], 1)) {
		node.skipped = append(node.skipped, text)
	}
	return err
}

func (node *virtualNode) setName(at query.Position, text string) error {
	switch {
	case len(node.profile) > 0:
		return value.Errorf(value.ErrInvalid, at, "a model made with FROM reads no names").WithHint("leave out NAME, or use a model without FROM")
	case node.name != "":
		return value.Errorf(value.ErrInvalid, at, "a new node has one NAME")
	}
	node.name = text
	return nil
}

func (node *virtualNode) addWords(text string) error {
	found, unknown, err := words.NewFinder(node.tx).Find(node.env.Ctx, text)
	node.skipped = append(node.skipped, unknown...)
	for _, word := range found {
		if !node.join(word.Node, word.Count) {
			node.skipped = append(node.skipped, node.tx.Name(word.Node))
		}
	}
	return err
}

// find returns the node that a member names, if any. A name without its type
// will do if only one node of that name can be joined to the new node. An
// untyped node that cannot be joined does not hide that one.
func (node *virtualNode) find(member query.Term, text string) ([]storage.NodeID, error) {
	if n, ok := node.tx.Node(text); ok && len(node.ways(n)) > 0 {
		return []storage.NodeID{n}, nil
	}
	if member.Untyped {
		return nil, nil
	}
	named := slices.DeleteFunc(node.tx.Named(text), func(n storage.NodeID) bool { return len(node.ways(n)) == 0 })
	if len(named) > 1 {
		return nil, value.Errorf(value.ErrAmbiguous, member.Pos, "%s names %d nodes", names.Brief(text), len(named)).
			WithHint("write its type, as in %s", names.Brief(node.tx.Text(named[0])))
	}
	return named, nil
}

func (node *virtualNode) join(n storage.NodeID, count int) bool {
	ways := node.ways(n)
	for _, way := range ways {
		node.neighbours = append(node.neighbours, models.Neighbour{Step: way, Node: n, Weight: float32(count)})
	}
	return len(ways) > 0
}

// ways lists the steps that join the new node to n. Of those that suit n's type it
// prefers the forward ones, and then the ones by which n is reached already.
func (node *virtualNode) ways(n storage.NodeID) []models.Step {
	var reaching []models.Step
	for _, run := range node.graph.Row(n).Runs {
		if step := node.graph.Reverse(run.Step); node.canTake(step) {
			reaching = append(reaching, step)
		}
	}
	if ways := forwards(reaching); len(ways) > 0 {
		return ways
	}
	suiting := node.stepsToType(node.tx.TypeOf(n))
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
func (node *virtualNode) stepsToType(typ storage.TypeID) []models.Step {
	steps, known := node.byType[typ]
	if known {
		return steps
	}
	for step := range models.Step(node.graph.Steps()) {
		if node.canTake(step) && hasType(node.typesAt(step^1), typ) {
			steps = append(steps, step)
		}
	}
	node.byType[typ] = steps
	return steps
}

// canTake reports whether the new node can have an edge along step.
func (node *virtualNode) canTake(step models.Step) bool {
	switch r := node.graph.Relations[step.Relation()]; {
	case r.Edges == 0 || r.Symmetric && step.IsBackward():
		return false
	case len(node.profile) > 0:
		return !step.IsBackward() && slices.Contains(node.profile, step.Relation())
	}
	return slices.ContainsFunc(node.typesAt(step), func(t storage.Type) bool { return hasType(node.types, t.ID) })
}

// typesAt lists the types of the nodes that have an edge along step.
func (node *virtualNode) typesAt(step models.Step) []storage.Type {
	return node.tx.EndTypes(step.Relation(), storage.Direction(step&1))
}

func (node *virtualNode) noticeSkipped() {
	slices.Sort(node.skipped)
	if skipped := slices.Compact(node.skipped); len(skipped) > 0 {
		node.env.Notice("skipped %s that the model cannot use: %s", phrase.Count(len(skipped), "member"), phrase.Some(skipped, names.Brief))
	}
}
