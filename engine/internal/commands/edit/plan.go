package edit

import (
	"cmp"
	"math"
	"strings"
	"sync"

	"github.com/kgdb/kgdb/engine/internal/literal"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// keepWeight stands for the weight of an edge that keeps the one it has.
const keepWeight = 0

// mapEntryBytes is about what a map takes for an entry, besides its texts.
const mapEntryBytes = 96

// plan holds the edges that INSERT or SET will store. Building it writes nothing.
//
// A node or relation that is given by its text has a provisional id: its index
// in nodeTexts or relationNames, plus the bound of the stored ids.
type plan struct {
	env *stmt.Env
	tx  *storage.Tx

	edges []storage.Edge
	// values holds the property values of the edges end to end, as text or null.
	values []value.Value
	atoms  []plannedAtom

	nodeBound     storage.NodeID
	nodeTexts     []string
	relationBound storage.RelationID
	relationNames []string

	// These serve matches, which bring the same cells again and again.
	writer     *names.Writer
	nodeOf     map[placedCell]storage.NodeID
	relationOf map[string]storage.RelationID

	// typedNames maps the names of the typed nodes so far to their texts. It
	// is nil for a statement of one atom.
	typedNames map[string]string

	// room is where the lists start, and enough for one edge.
	room struct {
		edges [1]storage.Edge
		atoms [1]plannedAtom
		texts [2]string
	}
}

// plannedAtom is the part of a plan that one atom stands for.
type plannedAtom struct {
	properties []query.Property
	// edges and values count the atom's items in the plan's lists.
	edges, values int
}

// placedCell is a value at one end of a relation.
type placedCell struct {
	relation storage.RelationID
	end      storage.Direction
	cell     value.Value
}

// recycledPlans holds zero plans, since the commonest statement needs little other memory.
var recycledPlans = sync.Pool{New: func() any { return new(plan) }}

func newPlan(env *stmt.Env, tx *storage.Tx) *plan {
	p := recycledPlans.Get().(*plan)
	p.env = env
	p.tx = tx
	p.edges = p.room.edges[:0]
	p.atoms = p.room.atoms[:0]
	p.nodeBound = storage.NodeID(tx.NodeBound())
	p.nodeTexts = p.room.texts[:0]
	p.relationBound = storage.RelationID(tx.RelationBound())
	return p
}

func (p *plan) recycle() {
	*p = plan{}
	recycledPlans.Put(p)
}

// addAtom adds the edge that an atom states, or with m, which may be nil, one for each match.
func (p *plan) addAtom(a *query.Atom, m *matches) error {
	var buffer [firstPropertyTerm]query.Term
	terms := appendTerms(buffer[:0], a)
	if isNullParameter(p.env, a.Source) || isNullParameter(p.env, a.Target) {
		return nil
	}
	edges := len(p.edges)
	values := len(p.values)
	constants, err := p.readConstants(terms)
	switch {
	case err != nil:
	case m == nil:
		err = p.addEdge(terms, constants, nil)
	default:
		err = m.each(p.env, p.tx, func(cells []value.Value) error { return p.addEdge(m.terms, constants, cells) })
	}
	p.atoms = append(p.atoms, plannedAtom{a.Properties, len(p.edges) - edges, len(p.values) - values})
	return err
}

// readConstants checks the terms that are the same in every match, and returns them as an edge.
func (p *plan) readConstants(terms []query.Term) (e storage.Edge, err error) {
	if e.Weight, err = p.constantWeight(terms); err != nil || terms[relationTerm].Kind == query.Variable {
		return e, err // What a name means depends on the relation.
	}
	name, err := relationName(p.env, terms[relationTerm])
	if err != nil {
		return e, err
	}
	if e.Relation, err = p.relation(name); err != nil {
		return e, err
	}
	for _, end := range bothEnds {
		if terms[end].Kind == query.Variable {
			continue
		}
		if *endOf(&e, end), err = p.constantNode(terms[end], e.Relation, end); err != nil {
			return e, err
		}
	}
	return e, nil
}

func endOf(e *storage.Edge, end storage.Direction) *storage.NodeID {
	if end == storage.Forward {
		return &e.Source
	}
	return &e.Target
}

func (p *plan) constantWeight(terms []query.Term) (float64, error) {
	switch t := terms[weightTerm]; {
	case t.Kind == query.Literal, t.Kind == query.Parameter:
		weight, err := p.env.Number(t, "a weight")
		return weight, cmp.Or(err, checkWeight(weight, t))
	case len(terms) > firstPropertyTerm:
		return keepWeight, nil
	}
	return 1, nil
}

func checkWeight(weight float64, t query.Term) error {
	if weight > 0 {
		return nil
	}
	return value.Errorf(value.ErrInvalid, t.Pos, "a weight must be above 0, not %v", weight).WithHint("DELETE removes an edge")
}

// addEdge completes e from the cells of a match, and adds it unless an end is null.
func (p *plan) addEdge(terms []query.Term, e storage.Edge, cells []value.Value) (err error) {
	for i := range weightTerm {
		if terms[i].Kind == query.Variable && cells[i].Kind() == value.NullKind {
			return nil
		}
	}
	relationVaries := terms[relationTerm].Kind == query.Variable
	if relationVaries {
		if e.Relation, err = p.relation(query.Name{Pos: terms[relationTerm].Pos, Text: cells[relationTerm].Text(p.tx)}); err != nil {
			return err
		}
	}
	for _, end := range bothEnds {
		if terms[end].Kind != query.Variable && !relationVaries {
			continue
		}
		if *endOf(&e, end), err = p.matchedNode(terms[end], placedCell{e.Relation, end, cells[end]}); err != nil {
			return err
		}
	}
	if t := terms[weightTerm]; t.Kind == query.Variable && cells[weightTerm].Kind() != value.NullKind {
		if e.Weight, err = p.matchedWeight(t, cells[weightTerm]); err != nil {
			return err
		}
	}
	for i := firstPropertyTerm; i < len(terms); i++ {
		var cell value.Value
		if cells != nil {
			cell = cells[i]
		}
		if err := p.addValue(terms[i], cell); err != nil {
			return err
		}
	}
	return push(p.env, &p.edges, e)
}

func (p *plan) matchedWeight(t query.Term, cell value.Value) (float64, error) {
	weight, isNumber := cell.Number()
	if cell.Kind() == value.NodeKind {
		v := literal.Parse(p.tx.Name(cell.Node()))
		weight = v.Float
		isNumber = v.Kind == literal.Number && !math.IsInf(v.Float, 0)
	}
	if !isNumber {
		return 0, value.Errorf(value.ErrInvalid, t.Pos, "a weight must be a number, but %s is %s", t, names.Brief(cell.Text(p.tx)))
	}
	return weight, checkWeight(weight, t)
}

// addValue adds the value of a property. cell is that of a variable.
func (p *plan) addValue(t query.Term, cell value.Value) (err error) {
	if t.Kind == query.Literal || t.Kind == query.Parameter {
		if cell, err = p.env.Value(t); err != nil {
			return err
		}
	}
	if cell.Kind() != value.NullKind {
		text := cell.Text(p.tx)
		if len(text) > storage.MaxTextBytes {
			return value.Errorf(value.ErrLimit, t.Pos, "a property has %d bytes, and at most %d are allowed", len(text), storage.MaxTextBytes)
		}
		if t.Kind == query.Variable {
			err = p.env.Reserve(int64(len(text)))
		}
		cell = value.Text(text)
	}
	return cmp.Or(err, push(p.env, &p.values, cell))
}

// relation returns the id of a relation, which is provisional if the relation is new.
func (p *plan) relation(name query.Name) (storage.RelationID, error) {
	if r := p.tx.RelationNamed(name.Text); r != nil {
		return r.ID, nil
	}
	if id, known := p.relationOf[name.Text]; known {
		return id, nil
	}
	if err := storage.CheckName("relation", name.Text); err != nil {
		return 0, value.Errorf(err, name.Pos, "%v", err)
	}
	if p.relationOf == nil {
		p.relationOf = map[string]storage.RelationID{}
	}
	id := p.relationBound + storage.RelationID(len(p.relationNames))
	p.relationOf[name.Text] = id
	p.relationNames = append(p.relationNames, name.Text)
	return id, p.env.Reserve(int64(len(name.Text)) + mapEntryBytes)
}

func (p *plan) constantNode(t query.Term, relation storage.RelationID, end storage.Direction) (storage.NodeID, error) {
	text, err := names.ForWrite(p.env, p.tx, t, p.tx.Relation(relation), end)
	if err != nil {
		return 0, err
	}
	if err := p.checkTwin(t, text); err != nil {
		return 0, err
	}
	return p.provisionalNode(text, t)
}

// checkTwin applies to the nodes that one statement makes the rule for stored
// ones: an untyped literal must not be the name of a node that has a type.
func (p *plan) checkTwin(t query.Term, text string) error {
	if p.typedNames == nil {
		return nil
	}
	typ, name := storage.Split(text)
	twin, hasTwin := p.typedNames[text]
	switch {
	case typ != "" && !strings.Contains(name, ":"):
		p.typedNames[name] = text
	case t.Untyped:
		delete(p.typedNames, text)
	case hasTwin && t.Kind == query.Literal:
		if _, exists := p.tx.Node(text); !exists {
			return names.TwinError(t, text, names.Brief(twin))
		}
	}
	return nil
}

func (p *plan) provisionalNode(text string, t query.Term) (storage.NodeID, error) {
	if err := storage.CheckText(text); err != nil {
		return 0, value.Errorf(err, t.Pos, "%v", err)
	}
	return p.nodeBound + storage.NodeID(len(p.nodeTexts)), push(p.env, &p.nodeTexts, text)
}

// matchedNode returns the node for a term in one match. A matched node stays
// itself, unless the end declares another type. Then it is read as if its text
// had been written, like a cell that is no node.
func (p *plan) matchedNode(t query.Term, at placedCell) (n storage.NodeID, err error) {
	r := p.tx.Relation(at.relation)
	if at.cell.Kind() == value.NodeKind {
		if n := at.cell.Node(); r == nil || r.Declared[at.end] == storage.Untyped || r.Declared[at.end] == p.tx.TypeOf(n) {
			return n, nil
		}
	}
	if n, known := p.nodeOf[at]; known {
		return n, nil
	}
	if p.nodeOf == nil {
		p.nodeOf = map[placedCell]storage.NodeID{}
		p.writer = names.NewWriter(p.tx)
	}
	var text string
	if t.Kind == query.Variable {
		text, err = p.writer.ForCell(t, at.cell.Text(p.tx), r, at.end)
	} else {
		text, err = names.ForWrite(p.env, p.tx, t, r, at.end)
	}
	if err != nil {
		return 0, err
	}
	if n, err = p.provisionalNode(text, t); err != nil {
		return 0, err
	}
	p.nodeOf[at] = n
	return n, p.env.Reserve(int64(2*len(text)) + mapEntryBytes)
}

// intern gives the edges their real ids. It is the plan's first write. A new
// relation is made even if nothing matched, so that a script can go on to read it.
func (p *plan) intern() (err error) {
	relations := make([]storage.RelationID, len(p.relationNames))
	for i, name := range p.relationNames {
		if relations[i], err = p.tx.InternRelation(name); err != nil {
			return err
		}
	}
	// A text that no edge uses must not be stored, so each is interned when it is first met.
	const unmet = math.MaxUint32
	var buffer [2]storage.NodeID
	nodes := buffer[:0]
	for range p.nodeTexts {
		nodes = append(nodes, unmet)
	}
	for i := range p.edges {
		e := &p.edges[i]
		if e.Relation >= p.relationBound {
			e.Relation = relations[e.Relation-p.relationBound]
		}
		for _, end := range bothEnds {
			n := endOf(e, end)
			if *n < p.nodeBound {
				continue
			}
			index := *n - p.nodeBound
			if nodes[index] == unmet {
				if nodes[index], err = p.tx.Intern(p.nodeTexts[index]); err != nil {
					return err
				}
			}
			*n = nodes[index]
		}
		if err := cancelled(p.env, i); err != nil {
			return err
		}
	}
	return nil
}
