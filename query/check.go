package query

import (
	"slices"
	"strconv"
)

// The check methods, and their helpers, panic with an *Error.

func (s *Insert) check() { checkWrite(s.Edges, s.Where) }
func (s *Delete) check() { checkWrite(s.Edges, s.Where) }

func (s *DeleteNode) check() { forbidSets(s.Where) }

func (s *Find) check() {
	markVariables(s.Columns, s.Where)
	forbidSets(s.Where)
	s.forbidTestedHeadings()
	for i := range s.OrderBy {
		s.resolveColumnNumber(&s.OrderBy[i].Expr)
	}
}

// forbidTestedHeadings refuses n > 1 where n heads a column, since it would be read as a node.
func (s *Find) forbidTestedHeadings() {
	for _, c := range s.Where {
		if c.Compare == nil || c.Compare.Left.Kind != Literal || c.Compare.Left.Quoted || c.Compare.Right.Kind == Variable {
			continue
		}
		if left := c.Compare.Left; slices.ContainsFunc(s.Columns, func(c Column) bool { return c.As.Given() && c.As.Text == left.Text }) {
			panic(errorAt(left.Pos, "a condition cannot test the column %s", left.Text).
				withHint("test the variable itself; to choose groups, use ORDER BY and LIMIT"))
		}
	}
}

// resolveColumnNumber reads ORDER BY 2 as SQL does.
func (s *Find) resolveColumnNumber(e *Expr) {
	n, err := strconv.Atoi(e.Variable)
	if err != nil || e.Function != Plain {
		return
	}
	if n < 1 || n > len(s.Columns) {
		panic(errorAt(e.Pos, "there is no column %d", n).withHint("name a column, or number it from 1"))
	}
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
		if column.Expr.Function != Plain {
			panic(errorAt(column.Expr.Pos, "RANK lists only variables").withHint("write " + column.Expr.Variable + " alone, or use FIND"))
		}
	}
	if question := s.Where[0]; question.Atom == nil || question.Not {
		panic(errorAt(question.Pos, "the first condition of RANK must be the edge to predict").
			withHint("start with it, as in RANK t WHERE IsA(Charlotte, t)"))
	}
	markVariables(s.Columns, s.Where)
	forbidSets(s.Where[1:])
	s.forbidAddedColumns()
	checkOptions(s.Using.With)
}

// forbidAddedColumns refuses to list or compare a column that RANK adds by
// itself. A variable of that name is fine if an edge binds it.
func (s *Rank) forbidAddedColumns() {
	unbound := map[string]bool{"score": true, "known": true, "why": true}
	for _, c := range s.Where {
		if c.Atom != nil {
			c.Atom.eachTerm(func(term *Term) {
				if term.Kind == Variable {
					delete(unbound, term.Text)
				}
			})
		}
	}
	for _, column := range s.Columns {
		if e := column.Expr; unbound[e.Variable] {
			panic(errorAt(e.Pos, "RANK adds the column %s by itself", e.Variable).withHint("list only variables of the conditions"))
		}
	}
	for _, c := range s.Where {
		if c.Compare == nil {
			continue
		}
		left := c.Compare.Left
		if unbound[left.Text] && (left.Kind == Variable || left.Kind == Literal && c.Compare.Right.Kind != Variable) {
			panic(errorAt(left.Pos, "a condition cannot test the column %s", left.Text).
				withHint("LIMIT cuts the list, NOT and the question leave out known edges, and PREDICT takes min_score"))
		}
	}
}

func (s *Why) check() {
	s.Edge.eachTerm(forbidSet)
	checkOptions(s.Using.With)
}

func (s *ShortestPath) check() {
	needValue(s.From, "a node")
	needValue(s.To, "a node")
}

func (s *Walk) check() {
	for _, node := range s.From {
		needValue(node, "a node")
	}
	checkOptions(s.With)
}

func (s *Export) check() {
	checkFile(s.File, s.With)
	if s.Query != nil {
		s.Query.base().parameters = s.parameters
		s.Query.check()
	}
}

func (s *TopicsIn) check() {
	needValue(s.Text, "text in quotes")
	checkOptions(s.Using.With)
}

func (s *ShowTopic) check() {
	needValue(s.Topic, "a topic's number")
	checkOptions(s.Using.With)
}

func (s *CreateModel) check() {
	if s.OrReplace && s.IfNotExists {
		panic(errorAt(s.start, "OR REPLACE and IF NOT EXISTS contradict each other").withHint("leave one out"))
	}
	checkOptions(s.With)
}

func (s *Describe) check()      { needValue(s.Node, "a node") }
func (s *Backup) check()        { checkFile(s.File, s.With) }
func (s *Load) check()          { checkFile(s.File, s.With) }
func (s *ExportModel) check()   { checkFile(s.File, s.With) }
func (s *Evaluate) check()      { checkFile(s.On, s.With) }
func (s *Predict) check()       { checkOptions(s.Using.With) }
func (s *Audit) check()         { checkOptions(s.Using.With) }
func (s *InsertPredict) check() { checkOptions(s.Using.With) }
func (s *Classify) check()      { checkOptions(s.Using.With) }
func (s *TopicsOf) check()      { checkOptions(s.Using.With) }
func (s *Similar) check()       { checkOptions(s.Using.With) }
func (s *ShowTopics) check()    { checkOptions(s.Using.With) }
func (s *ShowBlocks) check()    { checkOptions(s.Using.With) }
func (s *ShowPaths) check()     { checkOptions(s.Using.With) }

func checkWrite(edges []Atom, where []Condition) {
	for i := range edges {
		if path := edges[i].Path; path != nil && path.Op != Step {
			panic(errorAt(edges[i].Pos, "found a path, wanted one relation").
				withHint("paths go after WHERE; put a relation with / or | in its name in quotes"))
		}
		edges[i].eachTerm(forbidSet)
	}
	forbidSets(where)
}

// markVariables turns the bare names that the columns list into variables.
func markVariables(columns []Column, where []Condition) {
	listed := make(map[string]bool, len(columns))
	for _, column := range columns {
		listed[column.Expr.Variable] = true
	}
	for i := range where {
		where[i].eachTerm(func(term *Term) {
			if term.Kind == Literal && !term.Quoted && !term.Untyped && listed[term.Text] {
				term.Kind = Variable
			}
		})
	}
}

func forbidSets(where []Condition) {
	for i := range where {
		where[i].eachTerm(forbidSet)
	}
}

func forbidSet(term *Term) {
	if term.Kind == Set {
		panic(errorAt(term.Pos, "{…} stands only in the first condition of RANK").withHint("to match any of several nodes, write x IN (a, b)"))
	}
}

// needValue refuses a variable.
func needValue(term Term, wanted string) {
	if term.Kind == Variable || term.Kind == Blank {
		panic(errorAt(term.Pos, "found the variable %s, wanted %s", term, wanted).withHint("write it out, or use a parameter such as $1"))
	}
}

func checkFile(file Term, options []Option) {
	needValue(file, "a file's name")
	checkOptions(options)
}

func checkOptions(options []Option) {
	seen := make(map[string]bool, len(options))
	for _, option := range options {
		if seen[option.Name] {
			panic(errorAt(option.Pos, "the option %s is given twice", option.Name).withHint("leave one out"))
		}
		seen[option.Name] = true
	}
}
