package report

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
)

// linkMaps draws the stored links, and those that the model expects, with the nodes sorted by their
// main topics, as in Figure 2 of Balasubramanyan and Cohen (2010). They are nil for a model without links.
func (r topicReader) linkMaps() (stored, inferred *heatMap, err error) {
	const bytesPerNode = 80
	links, _ := r.model.Parts()
	if len(links) == 0 {
		return nil, nil, nil
	}
	if err := r.env.Reserve(bytesPerNode * int64(r.tx.NodeBound())); err != nil {
		return nil, nil, err
	}
	members := slices.DeleteFunc(r.model.Linked(), func(m models.Member) bool { return int(m.Node) >= r.tx.NodeBound() })
	if len(members) == 0 {
		return nil, nil, nil
	}
	places, sizes := placeMembers(members, r.tx.NodeBound(), len(r.model.Shares()))
	counted := linkCounts{grid: newGrid(len(members)), degrees: make([][2]float64, len(members))}
	for _, link := range links {
		relation := r.tx.Relation(link)
		if relation == nil {
			continue
		}
		for edge := range r.tx.Edges(link) {
			if err := r.env.Ctx.Err(); err != nil {
				return nil, nil, err
			}
			counted.add(places[edge.Source], places[edge.Target])
			if relation.Symmetric {
				counted.add(places[edge.Target], places[edge.Source])
			}
		}
	}
	stored = counted.grid.draw(sizes, "sources, by topic", "targets, by topic")
	inferred = r.expectLinks(members, places, counted).draw(sizes, stored.RowTitle, stored.ColumnTitle)
	return stored, inferred, nil
}

// linkCounts counts links by the places of their ends.
type linkCounts struct {
	grid grid
	// degrees has each place's links as a source and as a target.
	degrees [][2]float64
}

func (c linkCounts) add(source, target int32) {
	if source >= 0 && target >= 0 {
		c.grid.add(int(source), int(target), 1)
		c.degrees[source][0]++
		c.degrees[target][1]++
	}
}

// expectLinks spreads as many links as are stored by the model: a link draws a block,
// and then each end in proportion to a node's degree times its share of that end's topic.
func (r topicReader) expectLinks(members []models.Member, places []int32, counted linkCounts) grid {
	blocks := r.model.Blocks()
	expected := newGrid(len(members))
	// ends[side][z] is the distribution of topic z's ends over the grid's rows or columns.
	var ends [2][][]float64
	for side := range ends {
		ends[side] = slices.Collect(slices.Chunk(make([]float64, len(blocks)*expected.cells), expected.cells))
	}
	for i := 0; i < len(members) && r.env.Ctx.Err() == nil; i++ {
		place := int(places[members[i].Node])
		for z, share := range r.model.Mixture(r.graph, members[i].Node) {
			for side, degree := range counted.degrees[place] {
				ends[side][z][expected.cellOf(place)] += degree * share
			}
		}
	}
	for _, row := range slices.Concat(ends[0], ends[1]) {
		floats.Scale(1/max(floats.Sum(row), 1e-9), row)
	}
	total := floats.Sum(counted.grid.sums)
	for y, sources := range ends[0] {
		targets := make([]float64, expected.cells)
		for z, probability := range blocks[y] {
			floats.AddScaled(targets, total*probability, ends[1][z])
		}
		for row, share := range sources {
			floats.AddScaled(expected.sums[row*expected.cells:][:expected.cells], share, targets)
		}
	}
	return expected
}

// placeMembers returns each node's place, or -1, and the members of each topic. Within a
// topic its surest members come first, by a counting sort as fine as the grid.
func placeMembers(members []models.Member, nodes, topics int) (places []int32, sizes []int) {
	key := func(m models.Member) int { return m.Topic*maxCells + int((1-m.Probability)*(maxCells-1)) }
	next := make([]int32, topics*maxCells+1)
	sizes = make([]int, topics)
	for _, m := range members {
		next[key(m)+1]++
		sizes[m.Topic]++
	}
	for i := 1; i < len(next); i++ {
		next[i] += next[i-1]
	}
	places = slices.Repeat([]int32{-1}, nodes)
	for _, m := range members {
		places[m.Node] = next[key(m)]
		next[key(m)]++
	}
	return places, sizes
}
