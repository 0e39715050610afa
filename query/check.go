package query

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/kgdb/kgdb/internal/halt"
)

// The check methods, and their helpers, halt with an *Error.

func (s *Find) check() {
	s.Where = flatten(s.Where)
	resolveVariables(s, s.Columns, s.Where)
	for i := range s.Columns {
		s.Columns[i].Expr.check()
	}
	s.checkConditions(s.Where)
	s.forbidTestedHeadings()
	s.resolveOrder()
}

// forbidTestedHeadings refuses n > 1 where n heads a column, since it would be read as a node.
func (s *Find) forbidTestedHeadings() {
	walkConditions(s.Where, func(d *Condition) {
		if d.Compare == nil || !d.Compare.Left.isBareName() || d.Compare.Right.Kind == Variable {
			return
		}
		if left := d.Compare.Left; slices.ContainsFunc(s.Columns, func(c Column) bool { return c.As.Text == left.Text }) {
			halt.With(errorAt(left.Pos, "a condition cannot test the column %s", left.Text).withHint(filterGroupsHint))
		}
	})
}

// resolveOrder reads the sort keys as SQL does. A key that is a number or a
// heading is that column. Inside a longer key, a name is a heading only if no
// column or condition has a variable of that name.
func (s *Find) resolveOrder() {
	if s.OrderBy == nil {
		return
	}
	columnOf := make(map[string]int, len(s.Columns))
	for i, column := range slices.Backward(s.Columns) {
		columnOf[column.Heading()] = i + 1
	}
	isVariable := map[string]bool{}
	eachTermOfQuery(s.Columns, s.Where, func(term *Term) {
		if term.Kind == Variable {
			isVariable[term.Text] = true
		}
	})
	size := 0
	for i := range s.OrderBy {
		key := &s.OrderBy[i]
		if key.Column = s.columnNamedBy(&key.Expr, columnOf); key.Column > 0 {
			s.substitute(&key.Expr, key.Column)
			continue
		}
		key.Expr.walk(func(part *Expression) {
			if part.Kind == Variable && !isVariable[part.Text] && columnOf[part.Text] > 0 {
				s.substitute(part, columnOf[part.Text])
				// Substitution must not make a larger tree than could be written.
				if part.walk(func(*Expression) { size++ }); size > MaxTokens {
					halt.With(tooLarge(part.Pos, MaxTokens, "names and signs").withHint("sort by fewer columns"))
				}
			}
		})
		key.Expr.check()
	}
}

// columnNamedBy returns the number of the column that a sort key is, or 0.
func (s *Find) columnNamedBy(key *Expression, columnOf map[string]int) int {
	if key.Kind != Literal {
		return columnOf[key.String()]
	}
	n, err := strconv.Atoi(key.Text)
	if err != nil || key.Quoted && columnOf[key.Text] > 0 {
		n = columnOf[key.Text]
	}
	if n < 1 || n > len(s.Columns) {
		hint := "name a column, or number it from 1"
		if key.Quoted && err != nil {
			hint = "write a variable without quotes"
		}
		halt.With(errorAt(key.Pos, "there is no column %s", key.Term).withHint(hint))
	}
	return n
}

// substitute replaces e, in its place, by the expression of column n.
func (s *Find) substitute(e *Expression, n int) {
	pos := e.Pos
	*e = s.Columns[n-1].Expr
	e.Pos = pos
}

func (s *Explain) check() {
	s.Find.statement = s.statement
	s.Find.check()
}

func (s *Rank) check() {
	for _, column := range s.Columns {
		if column.Expr.Kind != Variable {
			halt.With(errorAt(column.Expr.Pos, "RANK lists only variables").withHint("compute with them outside a subquery: FIND name(t), score WHERE (RANK t WHERE …)"))
		}
	}
	s.Where = flatten(s.Where)
	question := s.Where[0]
	if question.Atom == nil || question.Not {
		halt.With(errorAt(question.Pos, "the first condition of RANK must be the edge to predict").
			withHint("start with it, as in RANK t WHERE IsA(Charlotte, t)"))
	}
	resolveVariables(s, s.Columns, s.Where)
	forbidProperties(question.Atom)
	for _, member := range slices.Concat(question.Atom.Source.Members, question.Atom.Target.Members) {
		s.needInput(member.Term, "a node")
	}
	s.checkConditions(s.Where[1:])
	s.forbidAddedColumns()
	checkOptions(s.Using.With)
}

// forbidAddedColumns refuses to list or compare a column that RANK adds by
// itself. A variable of that name is fine if an edge or a subquery may bind it.
func (s *Rank) forbidAddedColumns() {
	unbound := map[string]bool{"score": true, "known": true, "why": true}
	walkConditions(s.Where, func(d *Condition) {
		switch {
		case d.Subquery != nil:
			clear(unbound)
		case d.Atom != nil:
			d.Atom.eachTerm(func(term *Term) {
				if term.Kind == Variable {
					delete(unbound, term.Text)
				}
			})
		}
	})
	for _, column := range s.Columns {
		if e := column.Expr; unbound[e.Text] {
			halt.With(errorAt(e.Pos, "RANK adds the column %s by itself", e.Text).withHint("list only variables of the conditions"))
		}
	}
	walkConditions(s.Where, func(d *Condition) {
		if d.Compare == nil {
			return
		}
		left := d.Compare.Left
		if unbound[left.Text] && (left.Kind == Variable || left.Kind == Literal && d.Compare.Right.Kind != Variable) {
			halt.With(errorAt(left.Pos, "a condition cannot test the column %s", left.Text).
				withHint("test it outside a subquery: FIND t, score WHERE (RANK t WHERE …), score > 0.5"))
		}
	})
}

func (s *Insert) check()   { checkWrite(s, s.Edges, s.Where) }
func (s *SetEdges) check() { checkWrite(s, s.Edges, s.Where) }

func (s *Delete) check() {
	checkWrite(s, s.Edges, s.Where)
	for i := range s.Edges {
		forbidNull(&s.Edges[i])
	}
}

func checkWrite(s Statement, edges []Atom, where []Condition) {
	for i := range edges {
		if path := edges[i].Path; path != nil && path.Op != Step {
			halt.With(errorAt(edges[i].Pos, "found a path, wanted one relation").
				withHint("paths go after WHERE; put a relation with / or | in its name in quotes"))
		}
		edges[i].check()
	}
	resolveVariables(s, nil, where)
	s.base().checkConditions(where)
}

func (s *DeleteNode) check() {
	s.Where = flatten(s.Where)
	resolveVariables(s, nil, s.Where)
	s.checkConditions(s.Where)
}

func (s *statement) checkConditions(where []Condition) {
	walkConditions(where, func(d *Condition) {
		for _, e := range d.expressions() {
			e.check()
			if e.HasAggregate() {
				halt.With(errorAt(d.Pos, "a condition cannot hold an aggregate").withHint(filterGroupsHint))
			}
		}
		switch {
		case d.Atom != nil:
			d.Atom.check()
			forbidNull(d.Atom)
		case d.Subquery != nil:
			d.Subquery.Statement.base().isSubquery = true
			if read, ok := d.Subquery.Statement.(*Read); ok {
				read.Named = len(d.Subquery.As)
			}
			s.checkInner(d.Subquery.Statement, "only a statement that returns rows and changes nothing can be a subquery")
		}
	})
}

// checkInner checks a statement that s has in parentheses, and gives it its
// part of the parameters of s.
func (s *statement) checkInner(inner Statement, refusal string) {
	if !returnsRows(inner) {
		halt.With(errorAt(inner.Position(), "%s", refusal).withHint("use a query, such as FIND or RANK"))
	}
	firstFrom := func(offset int) int {
		i, _ := slices.BinarySearchFunc(s.parameters, offset, func(t Term, offset int) int { return cmp.Compare(t.Pos.Offset, offset) })
		return i
	}
	base := inner.base()
	base.parameters = slices.Clip(s.parameters[firstFrom(base.start.Offset):firstFrom(base.end)])
	inner.check()
}

// returnsRows reports whether s returns rows and changes nothing.
func returnsRows(s Statement) bool {
	switch s.(type) {
	case *Find, *Explain, *ShortestPath, *Walk, *Components, *Search, *Read,
		*Rank, *Score, *Why, *Predict, *Audit, *Classify, *Evaluate,
		*TopicsOf, *TopicsIn, *Similar, *ShowTopics, *ShowTopic, *ShowBlocks,
		*Describe, *DescribeModel, *ShowRelations, *ShowTypes, *ShowModels, *ShowPaths, *Check:
		return true
	}
	return false
}

// check is for every atom but the first condition of RANK, which may have a Set.
func (a *Atom) check() {
	for _, end := range [...]*Term{&a.Source, &a.Target} {
		if end.Kind == Set {
			halt.With(errorAt(end.Pos, "{…} stands only in the first condition of RANK").withHint("to match any of several nodes, write x IN (a, b)"))
		}
	}
	if a.Properties == nil {
		return
	}
	if a.Path != nil && !a.Path.IsOneEdge() {
		halt.With(errorAt(a.Properties[0].Name.Pos, "a path has no properties").withHint("match its edges one by one"))
	}
	seen := make(map[string]bool, len(a.Properties))
	for _, property := range a.Properties {
		if seen[property.Name.Text] {
			halt.With(errorAt(property.Name.Pos, "the property %s is given twice", QuoteName(property.Name.Text)).withHint("leave one out"))
		}
		seen[property.Name.Text] = true
	}
}

// IsOneEdge reports whether p is one relation, read in either direction.
func (p *Path) IsOneEdge() bool { return p.Op == Step || p.Op == Inverse && p.Parts[0].IsOneEdge() }

func forbidNull(a *Atom) {
	for _, property := range a.Properties {
		if property.Value.Kind == Null {
			halt.With(errorAt(property.Value.Pos, "NULL removes a property, so it stands only in an edge that is stored").
				withHint("NOT r(x, y, " + QuoteName(property.Name.Text) + " = _) holds for an edge without it"))
		}
	}
}

func forbidProperties(a *Atom) {
	if a.Properties != nil {
		halt.With(errorAt(a.Properties[0].Name.Pos, "a question to a model takes no properties").withHint("leave them out"))
	}
}

func (s *Why) check() {
	forbidProperties(&s.Edge)
	s.Edge.check()
	checkOptions(s.Using.With)
}

func (s *Score) check() {
	forbidProperties(&s.Edge)
	s.Edge.check()
	s.needInput(s.Edge.Source, "a node")
	s.needInput(s.Edge.Target, "a node")
	checkOptions(s.Using.With)
}

func (s *ShortestPath) check() {
	s.needInput(s.From, "a node")
	s.needInput(s.To, "a node")
	checkOptions(s.With)
}

func (s *Walk) check() {
	for _, node := range s.From {
		s.needInput(node, "a node")
	}
	if s.From == nil && s.Via != nil {
		halt.With(errorAt(s.Via.Pos, "a walk along a path needs FROM").withHint("to keep PageRank to some relations, write WITH (relations = (a, ^b))"))
	}
	checkOptions(s.With)
}

func (s *Export) check() {
	checkFile(s.File, s.With)
	if s.Query != nil {
		s.checkInner(s.Query, "this statement has no rows to export")
	}
}

func (s *TopicsOf) check() {
	s.needInput(s.Subject.Node, "a node")
	checkOptions(s.Using.With)
}

func (s *Similar) check() {
	s.needInput(s.Subject.Node, "a node")
	checkOptions(s.Using.With)
}

func (s *TopicsIn) check() {
	s.needInput(s.Text, "text in quotes")
	checkOptions(s.Using.With)
}

func (s *ShowTopic) check() {
	s.needInput(s.Topic, "a topic's number")
	checkOptions(s.Using.With)
}

func (s *RenameTopic) check() {
	needValue(s.Topic, "a topic's number")
	needValue(s.To, "a name")
	checkOptions(s.Using.With)
}

func (s *RenameNode) check() {
	needValue(s.Node, "a node")
	needValue(s.To, "a node")
}

func (s *MergeNode) check() {
	needValue(s.Node, "a node")
	needValue(s.Into, "a node")
}

func (s *CreateModel) check() {
	if s.OrReplace && s.IfNotExists {
		halt.With(errorAt(s.start, "OR REPLACE and IF NOT EXISTS contradict each other").withHint("leave one out"))
	}
	checkOptions(s.With)
}

func (s *Describe) check()      { s.needInput(s.Node, "a node") }
func (s *Search) check()        { s.needInput(s.Text, "text in quotes") }
func (s *Backup) check()        { checkFile(s.File, s.With) }
func (s *Load) check()          { checkFile(s.File, s.With) }
func (s *Read) check()          { checkFile(s.File, s.With) }
func (s *ExportModel) check()   { checkFile(s.File, s.With) }
func (s *Evaluate) check()      { checkFile(s.On, s.With) }
func (s *Predict) check()       { checkOptions(s.Using.With) }
func (s *Audit) check()         { checkOptions(s.Using.With) }
func (s *InsertPredict) check() { checkOptions(s.Using.With) }
func (s *Classify) check()      { checkOptions(s.Using.With) }
func (s *ShowTopics) check()    { checkOptions(s.Using.With) }
func (s *ShowBlocks) check()    { checkOptions(s.Using.With) }
func (s *ShowPaths) check()     { checkOptions(s.Using.With) }

// needInput refuses a variable, except a named one in a subquery.
func (s *statement) needInput(term Term, wanted string) {
	if !s.isSubquery || term.Kind != Variable {
		needValue(term, wanted)
	}
}

// needValue refuses a variable.
func needValue(term Term, wanted string) {
	if term.Kind == Variable || term.Kind == Blank {
		halt.With(errorAt(term.Pos, "found the variable %s, wanted %s", term, wanted).withHint("write it out, or use a parameter such as $1"))
	}
}

func (s *ImportModel) check() {
	for _, file := range s.Files {
		checkFile(file, nil)
	}
	checkOptions(s.With)
}

func checkFile(file Term, options []Option) {
	needValue(file, "a file's name")
	checkOptions(options)
}

func checkOptions(options []Option) {
	seen := make(map[string]bool, len(options))
	for _, option := range options {
		if seen[option.Name] {
			halt.With(errorAt(option.Pos, "the option %s is given twice", option.Name).withHint("leave one out"))
		}
		seen[option.Name] = true
	}
}
