package layout

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/engine/internal/spell"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/query"
)

// Edges says where a table keeps the parts of its edges.
type Edges struct {
	// Column is that of each role, or -1.
	Column     [Roles]int
	Properties []Property
	// PropertyObject is the column that may hold a JSON object of properties, or -1.
	PropertyObject int
	// Relation is that of every edge, if no column has one.
	Relation string
	// Least is the fewest cells that make an edge, and Most the most that are read.
	Least, Most int
	// Open says that a row may have further cells.
	Open bool
	// Undirected says that all the edges are.
	Undirected bool
	// Types are those that the file gives to the sources and the targets, if any.
	Types [2]string
	// Kinds is set if the ends' names suggest two kinds of thing, and both are
	// numbered. Without types, user 1 and film 1 would be one node.
	Kinds [2]string
	// NELL says that the names and probabilities are NELL's.
	NELL bool
	// Ignored names the columns that are not read, besides the row's id. It is
	// empty if the statement has chosen among them, with weight or properties.
	Ignored []string
}

// Property is a column that is stored as a property.
type Property struct {
	Name   string
	Column int
}

// PropertiesName is that of a column or key that holds an edge's properties as a JSON object.
const PropertiesName = "properties"

var noColumns = [Roles]int{-1, -1, -1, -1, -1}

func (o *Options) choosesEnds() bool { return o.Chosen[Source] != "" && o.Chosen[Target] != "" }

// endsByType returns the two columns that are called as the types after INTO, or nil.
func (o *Options) endsByType(names []string) []int {
	ends := []int{indexOfName(names, o.IntoTypes[0]), indexOfName(names, o.IntoTypes[1])}
	if slices.Contains(o.IntoTypes[:], "") || slices.Contains(ends, -1) || ends[0] == ends[1] {
		return nil
	}
	return ends
}

// OfKeys returns where a JSON object keeps the parts of its edge. A weight or a
// property that it lacks is left out.
func OfKeys(keys []string, file File, options Options) (Edges, *rows.Fault) {
	g := &guess{file: file, Table: Table{options: options, Names: keys, Width: len(keys)}, unordered: true}
	lacks := func(name string) bool { return name != "" && indexOfName(keys, name) < 0 }
	g.options.Properties = slices.DeleteFunc(slices.Clone(options.Properties), func(f Field) bool { return lacks(f.Name) })
	if lacks(options.Chosen[Weight]) {
		g.options.Chosen[Weight] = None
	}
	g.findEdges()
	return g.Edges, g.refusal
}

// OfArrays returns where JSON arrays keep the parts of their edges.
func OfArrays(options Options) (Edges, *rows.Fault) {
	g := &guess{Table: Table{options: options, Names: options.Columns, Width: len(options.Columns)}}
	g.findEdges()
	return g.Edges, g.refusal
}

// findEdges gives each role a column: the chosen one, else that with a known
// name, else the next in order.
func (g *guess) findEdges() {
	e := &g.Edges
	e.Column = noColumns
	e.PropertyObject = -1
	e.Relation = cmp.Or(g.options.Into, e.Relation)
	for role, name := range g.options.Chosen {
		if name != "" && name != None {
			e.Column[role] = g.columnCalled(name)
		}
	}
	byName := g.Names != nil && g.findByName()
	isDump := g.findNELL()
	for _, field := range g.options.Properties {
		e.Properties = append(e.Properties, Property{field.As, g.columnCalled(field.Name)})
	}
	switch {
	case isDump:
	case byName || g.options.choosesEnds():
		g.requireRelation()
	default:
		g.findByPlace()
	}
	isObject := func(cell string) bool { return strings.HasPrefix(cell, `{"`) || cell == "{}" }
	if at := slices.Index(g.Names, PropertiesName); at >= 0 && g.isFree(at) && count(g.Sample(at), isObject) == len(g.Sample(at)) {
		e.PropertyObject = at
	}
	e.Kinds = g.kindsIn(e.Column[Source], e.Column[Target])
	g.readPreamble()
	g.measure()
}

// refuse is doubt for a fault of the whole table, which is shown at its top row.
func (g *guess) refuse(fault *rows.Fault) {
	if fault.Row = g.Header; g.Header.Text == nil && len(g.sample) > 0 {
		fault.Row = g.sample[0].Chunk
	}
	g.doubt(fault)
}

// columnCalled finds a column by its name, or else by its number from 1.
func (g *guess) columnCalled(name string) int {
	number, err := strconv.Atoi(name)
	hasWidth := g.Names != nil || len(g.sample) > 0
	switch at := indexOfName(g.Names, name); {
	case err == nil && number >= 1 && (number <= g.Width || !hasWidth && number <= rows.MaxColumns):
		return number - 1
	case at >= 0 && slices.Contains(g.Names[at+1:], g.Names[at]):
		g.refuse(rows.Faultf(nil, "two columns are called %s", rows.Show(name)).WithHint("choose one by its number"))
	case at >= 0:
		return at
	case err == nil:
		g.refuse(rows.Faultf(nil, "there is no column %d: the table has %s, counted from 1", number, phrase.Count(g.Width, "column")))
	case g.Names != nil:
		g.refuse(NoSuchColumn(name, g.Names))
	case len(g.sample) > 0:
		g.refuse(rows.Faultf(nil, "no header has a column called %s", rows.Show(name)).WithHint("check the spelling, or choose the column by its number from 1"))
	}
	return 0
}

// NoSuchColumn is the fault of a name that a header lacks.
func NoSuchColumn(name string, names []string) *rows.Fault {
	return rows.Faultf(nil, "no column is called %s", rows.Show(name)).WithHint("%s", cmp.Or(spell.Hint(name, names), "check that this row is the header"))
}

// reference returns a column as a statement names it.
func (g *guess) reference(column int) string {
	if column < len(g.Names) && g.Names[column] != "" && !isNumber(g.Names[column]) && g.Names[column] != None &&
		count(g.Names, func(name string) bool { return name == g.Names[column] }) == 1 {
		return Literal(g.Names[column])
	}
	return strconv.Itoa(column + 1)
}

func (g *guess) clause(role Role, column int) rows.Clause {
	return rows.Clause{Name: role.String(), Value: g.reference(column)}
}

// isFree reports whether a column has no use yet.
func (g *guess) isFree(column int) bool {
	return !slices.Contains(g.Edges.Column[:], column) && column != g.Edges.PropertyObject &&
		!slices.ContainsFunc(g.Edges.Properties, func(p Property) bool { return p.Column == column })
}

// findByName gives roles to the columns with known names, if they or the
// statement name both ends.
func (g *guess) findByName() bool {
	e := &g.Edges
	o := g.options
	c := candidatesIn(g.Names)
	if ends := o.endsByType(g.Names); ends != nil && len(c.ends) == 0 {
		c.sources = ends[:1]
		c.targets = ends[1:]
	}
	if e.Column[Source] < 0 && len(c.sources) == 0 || e.Column[Target] < 0 && len(c.targets) == 0 {
		if c.roles() > 0 && o.Header == Detect && o.Columns == nil {
			g.headerGuessed = true
		}
		return false
	}
	g.assign(Source, c.sources)
	g.assign(Target, c.targets)
	for _, column := range c.columns("directed", "type", "direction") {
		if values := g.Sample(column); all(values, isDirection) && (c.keys[column] == "directed" || !isTruth(values[0])) {
			e.Column[Direction] = column
		}
	}
	relations := c.relations
	if len(c.ends) > 0 {
		if own := g.filled(c.columns(c.ends[0].relation)); len(own) > 0 {
			relations = own
		}
	}
	switch {
	case o.Into == "" && len(g.filled(relations)) == 0:
		g.assign(Relation, slices.DeleteFunc(g.filled(c.loose), func(column int) bool { return !mayBeRelations(g.Sample(column)) }))
	case o.Into == "":
		g.assign(Relation, relations)
	case len(g.filled(relations)) > 0 && !o.choosesEnds() && o.Chosen[Relation] != None:
		g.refuse(rows.Faultf(nil, "the file names its own relations, in the column %s", rows.Show(g.Names[relations[0]])).
			WithHint("to ignore them, add WITH (relation = none)").WithFix("to use them", rows.Clause{Name: "INTO"}))
	}
	weights := c.weights
	if own := g.filled(c.columns("weight")); len(own) > 0 {
		weights = own
	}
	g.assign(Weight, slices.DeleteFunc(weights, func(column int) bool {
		return slices.ContainsFunc(o.Properties, func(f Field) bool { return strings.EqualFold(f.Name, g.Names[column]) })
	}))
	for end, role := range [...]Role{Source, Target} {
		if column := e.Column[role]; column >= 0 && column < len(g.Names) && isNeo4j(g.Names) {
			_, _, e.Types[end] = cutNeo4j(g.Names[column])
		}
	}
	return e.Column[Source] >= 0 && e.Column[Target] >= 0
}

// filled returns those of the columns that the sample does not show to be empty.
func (g *guess) filled(columns []int) []int {
	return slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return len(g.sample) > 0 && len(g.Sample(column)) == 0 })
}

// assign gives a role to its one candidate. An empty column yields to a filled one.
func (g *guess) assign(role Role, candidates []int) {
	if g.options.Chosen[role] != "" {
		return
	}
	candidates = slices.DeleteFunc(slices.Clone(candidates), func(column int) bool { return !g.isFree(column) })
	if filled := g.filled(candidates); len(filled) > 0 {
		candidates = filled
	}
	if len(candidates) == 0 {
		return
	}
	if g.Edges.Column[role] = candidates[0]; len(candidates) > 1 {
		g.refuse(rows.Faultf(nil, "two columns could be the %s: %s and %s", role, rows.Show(g.Names[candidates[0]]), rows.Show(g.Names[candidates[1]])).
			WithFix("if the "+role.String()+" is "+g.reference(candidates[0]), g.clause(role, candidates[0])))
	}
}

// mayBeRelations rules out numbers, and remarks that are seldom the same twice.
func mayBeRelations(cells []string) bool {
	return !all(cells, isNumber) && (len(cells) < 5*manyRows || 2*len(distinct(cells)) < len(cells))
}

func isTruth(cell string) bool {
	return strings.EqualFold(cell, "true") || strings.EqualFold(cell, "false")
}

func isDirection(cell string) bool {
	return isTruth(cell) || strings.EqualFold(cell, "directed") || IsUndirected([]byte(cell))
}

// IsUndirected reads a cell of the role Direction.
func IsUndirected(cell []byte) bool {
	text := string(cell)
	return strings.EqualFold(text, "undirected") || strings.EqualFold(text, "false") || strings.EqualFold(text, "mutual")
}

// requireRelation deals with a table whose ends are known, if nothing names its relation.
func (g *guess) requireRelation() {
	e := &g.Edges
	if e.Column[Relation] >= 0 || e.Relation != "" {
		return
	}
	if g.Width == 3 && g.isFree(1) && g.options.Chosen[Relation] == "" && len(g.Sample(1)) > 0 && mayBeRelations(g.Sample(1)) {
		e.Column[Relation] = 1
		return
	}
	fault := rows.Faultf(nil, "these are pairs: no column is known to hold a relation")
	for column := range g.Width {
		if g.isFree(column) {
			fault = fault.WithHint("if one does, name it with the option relation")
		}
	}
	g.refuseAsPairs(fault, "if all are of one relation", e.Column[Source], e.Column[Target])
}

// refuseAsPairs adds INTO to a fix, given the columns of the ends.
func (g *guess) refuseAsPairs(fault *rows.Fault, when string, source, target int, fix ...rows.Clause) {
	relation := cmp.Or(g.Edges.Relation, g.file.Stem)
	switch kinds := g.kindsIn(source, target); {
	case kinds[0] != "" && g.options.IntoTypes == [2]string{}:
		when += ", and " + kinds[0] + " 1 is not " + kinds[1] + " 1"
		fix = append(fix, IntoKinds(relation, kinds))
	case g.Edges.Relation == "":
		fix = append(fix, rows.Clause{Name: "INTO", Value: relation})
	}
	g.refuse(fault.WithFix(when, fix...))
	g.Edges.Relation = relation
}

// IntoKinds is the clause that gives the ends of a relation their types.
func IntoKinds(relation string, kinds [2]string) rows.Clause {
	return rows.Clause{Name: "INTO", Value: query.QuoteName(relation) + "(" + query.QuoteName(kinds[0]) + ", " + query.QuoteName(kinds[1]) + ")"}
}

// kindsIn returns Kinds for ends in those columns.
func (g *guess) kindsIn(source, target int) [2]string {
	switch {
	case !all(g.Sample(source), isNumber) || !all(g.Sample(target), isNumber):
	case g.isMovieLens() && source == 0 && target == 1:
		return [2]string{"user", "item"}
	case max(source, target) < len(g.Names):
		return kindsOf(g.Names[source], g.Names[target])
	}
	return [2]string{}
}

// isMovieLens recognises its rows of a user, a film, a rating and a time, with two colons between them.
func (g *guess) isMovieLens() bool {
	dialect, _ := g.Syntax.(rows.Dialect)
	return dialect.Doubled && dialect.Delimiter == ':' && g.Names == nil && g.Width == 4
}

// readPreamble heeds the comments with which SNAP, KONECT and Matrix Market say what the graph is.
func (g *guess) readPreamble() {
	g.Edges.Undirected = g.preambleSays("# Undirected graph") || g.preambleSays("% sym ") ||
		g.preambleSays("%%MatrixMarket") && g.preambleSays(" symmetric")
	if g.preambleSays("% bip ") || g.isOblong { // Each side numbers its nodes from 1.
		g.Edges.Types = [2]string{"left", "right"}
	}
}

// measure settles how many cells a row has.
func (g *guess) measure() {
	e := &g.Edges
	e.Least = max(e.Least, slices.Max(e.Column[:Weight])+1)
	e.Most = max(e.Most, slices.Max(e.Column[:])+1)
	for _, p := range e.Properties {
		e.Most = max(e.Most, p.Column+1)
	}
	if e.Open = e.Open || (g.Names == nil || g.options.Columns != nil) && g.options.choosesEnds(); e.Open {
		return
	}
	e.Most = max(e.Most, len(g.Names))
	if e.NELL || g.options.Properties != nil || g.options.Chosen[Weight] != "" {
		return
	}
	for column, name := range g.Names {
		if name != "" && !strings.EqualFold(name, DefaultID) && g.isFree(column) && len(g.filled([]int{column})) > 0 {
			e.Ignored = append(e.Ignored, name)
		}
	}
}
