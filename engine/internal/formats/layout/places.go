package layout

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/formats/rows"
)

// findByPlace takes the columns in order, as source, relation, target and weight.
func (g *guess) findByPlace() {
	e, o := &g.Edges, g.options
	var free []int
	for column := range max(g.Width, 4) {
		isIndex := column < len(g.Names) && g.Names[column] == ""
		if g.isFree(column) && !isIndex {
			free = append(free, column)
		}
	}
	present := free[:count(free, func(column int) bool { return column < g.Width })]
	chosen := o.Chosen[Source] != "" || o.Chosen[Relation] != "" || o.Chosen[Target] != ""
	switch {
	case g.unordered && (chosen || candidatesIn(g.Names).roles() >= 2):
		missing := Target
		if e.Column[Source] < 0 && len(candidatesIn(g.Names).sources) == 0 {
			missing = Source
		}
		g.refuse(rows.Faultf(nil, "the object has no %s", missing).WithHint("the option %s chooses its key", missing))
		return
	case g.unordered:
		g.doubtNames(present)
		return
	case chosen || len(g.sample) == 0:
	case g.headerGuessed && !g.namesAllowPlaces(present):
		g.doubtNames(present)
		return
	case !e.NELL:
		g.checkPlaces(present)
	}
	for role := range Direction {
		needed := role != Relation || e.Relation == ""
		if needed && e.Column[role] < 0 && len(free) > 0 {
			if e.Most = max(e.Most, free[0]+1); o.Chosen[role] != None && (role != Weight || g.Names == nil || free[0] < g.Width) {
				e.Column[role] = free[0]
			}
			free = free[1:]
		}
	}
	if e.Column[Source] < 0 || e.Column[Target] < 0 {
		g.refuse(rows.Faultf(nil, "no column is left for the source or the target").WithHint("choose both with the options source and target"))
	}
	g.requireRelation()
}

// namesAllowPlaces reports whether unknown names leave the columns to be taken in
// order: they are mere numbers, or there are two and neither suggests another role.
func (g *guess) namesAllowPlaces(columns []int) bool {
	if isDefaultNumbering(slices.DeleteFunc(slices.Clone(g.Names), func(name string) bool { return name == "" })) {
		return true
	}
	c := candidatesIn(g.Names)
	if g.options.Into == "" && indexOfName(g.Names, DefaultID) >= 0 {
		return false
	}
	return len(columns) == 2 && len(c.weights)+len(c.relations) == 0 && !slices.Contains(c.targets, columns[0]) && !slices.Contains(c.sources, columns[1])
}

// doubtNames offers the likeliest ends in a header whose names are unknown.
func (g *guess) doubtNames(columns []int) {
	c := candidatesIn(g.Names)
	fault := rows.Faultf(nil, "the names do not say which are the source and the target").
		WithHint("the options source, target, relation, weight and properties choose columns, and AS reads records")
	ends := numberedPair(g.Names)
	switch {
	case ends == nil && indexOfName(g.Names, DefaultID) >= 0 && len(c.sources)+len(c.targets) < 2 && g.options.Into == "", g.unordered && ends == nil && g.options.Into == "":
		g.refuse(fault.WithFix("if each row describes one thing", rows.Clause{Name: "AS", Value: g.recordType()}))
		return
	case ends == nil && g.options.Into == "" && g.startsWithKey(columns):
		kind := kindOf(g.Names[columns[0]])
		g.refuse(fault.WithFix("if each row describes one "+kind, rows.Clause{Name: "AS", Value: kind}, rows.Clause{Name: "id", Value: Literal(g.Names[columns[0]])}))
		return
	case len(columns) > 3 && g.Names[0] == "" && !slices.ContainsFunc(columns, func(column int) bool { return !all(g.Sample(column), isNumber) }):
		g.refuse(rows.Faultf(nil, "this looks like a matrix, with a column for each target").WithHint("write it with a row for each edge, as pandas' stack and R's melt do"))
		return
	case len(columns) < 2:
		g.refuse(fault)
		return
	case ends == nil && len(columns) == 3 && g.Edges.Relation == "" && !all(g.Sample(columns[2]), isNumber) && !g.middleHoldsNodes(columns):
		ends = []int{columns[0], columns[2]}
		c.relations = columns[1:2]
	case ends == nil:
		ends = slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return slices.Contains(c.relations, column) })
	}
	hasFewValues := func(column int) bool { return len(g.sample) >= manyRows && len(distinct(g.Sample(column))) <= 2 }
	if len(ends) < 2 || slices.ContainsFunc(ends[:2], hasFewValues) {
		g.refuse(fault)
		return
	}
	fix := []rows.Clause{g.clause(Source, ends[0]), g.clause(Target, ends[1])}
	when := "if the ends are " + g.reference(ends[0]) + " and " + g.reference(ends[1])
	switch {
	case g.Edges.Relation != "":
	case len(c.relations) > 0:
		g.refuse(fault.WithFix(when, append(fix, g.clause(Relation, c.relations[0]))...))
		return
	default:
		fault.Message += "; these may be pairs"
	}
	g.refuseAsPairs(fault, when, ends[0], ends[1], fix...)
}

// startsWithKey reports whether the first column is named like movieId and has no
// value twice, while the second is no id. Such a table describes things.
func (g *guess) startsWithKey(columns []int) bool {
	if len(columns) < 2 || len(candidatesIn(g.Names).relations) > 0 {
		return false
	}
	first := g.Names[columns[0]]
	second := g.Names[columns[1]]
	isID := func(name string) bool { return strings.HasSuffix(key(name), DefaultID) }
	return isID(first) && kindOf(first) != "" && !isID(second) && len(distinct(g.Sample(columns[0]))) == len(g.sample)
}

// recordType offers a type for the records. That of a field's values would not keep them apart.
func (g *guess) recordType() string {
	if indexOfName(g.Names, g.file.Stem) >= 0 {
		return g.file.Stem + "_row"
	}
	return g.file.Stem
}

// checkPlaces doubts that the columns are in the usual order, if the sample speaks against it.
func (g *guess) checkPlaces(columns []int) {
	e, o := &g.Edges, g.options
	width, _ := g.sample.usualWidth()
	width = count(columns, func(column int) bool { return column < width })
	switch {
	case width < 2:
		g.doubtOneColumn()
	case width > 3 && !g.countsFirst && g.middleHoldsNodes(columns) && all(g.Sample(columns[2]), isNumber) && o.Chosen[Weight] == "":
		fault := rows.Faultf(nil, "these look like pairs with %d more columns", width-2).
			WithHint("the options weight and properties keep a column, and INTO r(user, item) keeps two kinds of numbers apart")
		g.refuseAsPairs(fault, "if the first two are the ends", columns[0], columns[1], g.clause(Source, columns[0]), g.clause(Target, columns[1]))
	case width > o.leastCells()+1 && o.Chosen[Weight] == "":
		g.refuse(rows.Faultf(nil, "the rows have %d cells, more than an edge has parts", width).
			WithHint("choose columns by their numbers from 1, with the options source and target, and relation or INTO; AS and a type reads records"))
	case e.Relation != "":
		if width == 3 && o.Chosen[Weight] == "" && !slices.ContainsFunc(g.Sample(columns[2]), isWeight) {
			g.doubtThirdColumn(columns)
		}
	case len(columns) == 2:
		g.doubtPairs("these are pairs: the rows have no third cell for a triple", columns)
	case width > 2:
		g.checkMiddle(columns)
	}
}

func isWeight(cell string) bool { return isNumber(cell) || isDict(cell) }

func isDict(cell string) bool {
	return cell == "{}" || strings.HasPrefix(cell, "{'") && strings.HasSuffix(cell, "}")
}

func (g *guess) doubtOneColumn() {
	first := g.sample[0]
	if _, fault := rows.Clean(g.Text(first.Text)); fault != nil || first.fault != nil {
		g.doubt(cmp.Or(first.fault, fault).In(first.Chunk))
		return
	}
	fault := rows.Faultf(nil, "the rows have only 1 cell")
	spaced := sampleOf(rows.Dialect{Delimiter: ' '}, g.Body, SampleRows, nil)
	width, agreeing := spaced.usualWidth()
	switch _, isText := g.Syntax.(rows.Dialect); {
	case !isText:
	case agreeing == len(spaced) && width == g.options.leastCells():
		fault = fault.WithFix("if spaces part the cells", rows.Clause{Name: "delimiter", Value: "' '"})
	case agreeing > 0 && agreeing < len(spaced) && all(spaced.column(1), isNumber) && all(spaced.column(width-1), isNumber):
		fault = rows.Faultf(nil, "the rows have different numbers of cells").WithHint("INTO r(user, item) keeps two kinds of numbers apart")
		g.refuseAsPairs(fault, "if each has a source and then its targets", -1, -1, rows.Clause{Name: "FORMAT", Value: "adjlist"})
		return
	case g.options.Into == "" && agreeing > 0:
		fault = fault.WithHint("the option delimiter names a separator").WithFix("if each line is a text", rows.Clause{Name: "FORMAT", Value: "lines"}, rows.Clause{Name: "delimiter"})
	default:
		fault = fault.WithHint("the option delimiter names a separator")
	}
	g.refuse(fault)
}

func (g *guess) doubtPairs(message string, columns []int) {
	g.refuseAsPairs(rows.Faultf(nil, "%s", message), "if all are of one relation", columns[0], columns[1])
}

func (g *guess) doubtThirdColumn(columns []int) {
	fault := rows.Faultf(nil, "INTO reads source, target and weight, but the third column holds no numbers")
	if g.middleHoldsNodes(columns) {
		g.refuse(fault.WithFix("if the first two are the ends", g.clause(Source, columns[0]), g.clause(Target, columns[1])))
		return
	}
	g.refuse(fault.WithHint("the options source and target choose two columns").WithFix("if the file holds triples", rows.Clause{Name: "INTO"}))
}

// checkMiddle refuses to make relations of what are nodes.
func (g *guess) checkMiddle(columns []int) {
	third := g.Sample(columns[2])
	if !all(third, isDict) && !g.middleHoldsNodes(columns) || g.options.Header == Off {
		return
	}
	const message = "the second column looks like nodes, not relations"
	isCode := g.countsFirst || g.preamble == nil && slices.Contains(third, "0") && all(third, func(cell string) bool { return strings.Trim(cell, "0123456789") == "" })
	if len(columns) == 3 && all(third, isWeight) && !isCode {
		g.doubtPairs(message+": these are pairs", columns)
		g.refusal.Hint = cmp.Or(g.refusal.Hint, "if they are triples, add WITH (relation = 2)")
		return
	}
	g.refuse(rows.Faultf(nil, message).WithHint("if it holds relations, add WITH (relation = 2), and for pairs with weights, INTO and a name").
		WithFix("if the relation comes third", g.clause(Source, columns[0]), g.clause(Target, columns[1]), g.clause(Relation, columns[2])))
}

// middleHoldsNodes reports whether the second of three columns is more like
// targets than like relations, which are few and are seldom sources too.
func (g *guess) middleHoldsNodes(columns []int) bool {
	middle := g.Sample(columns[1])
	third := g.Sample(columns[2])
	sources := distinct(g.Sample(columns[0]))
	middles := distinct(middle)
	thirds := distinct(third)
	middlesAsSources := count(middle, func(cell string) bool { return sources[cell] })
	thirdsAsSources := count(third, func(cell string) bool { return sources[cell] })
	switch {
	case all(middle, isNumber):
		hasFraction := slices.ContainsFunc(third, func(cell string) bool { return strings.Contains(cell, ".") })
		return g.isMovieLens() || len(middles) > len(thirds) || g.countsFirst && len(middles) == len(thirds) || hasFraction && all(third, isNumber)
	case 2*middlesAsSources >= len(middle) && middlesAsSources > 0 && thirdsAsSources == 0:
		return len(middles) > len(thirds) || all(third, isNumber)
	case len(middle) < manyRows:
		return false
	}
	return 2*len(middles) > len(middle) && all(third, isNumber) || len(middles) > manyRows && len(middles) > 4*len(thirds) ||
		len(middles) > manyRows && 4*middlesAsSources > len(middle) && all(third, isNumber)
}
