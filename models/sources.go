package models

// Sources lists the nodes that have an edge along each of the steps, in one pass
// over a complete graph. The result is indexed by step.
func (g *Graph) Sources(steps []Step) [][]Node {
	wanted := make([]bool, g.Steps())
	for _, step := range steps {
		wanted[step] = true
	}
	sources := make([][]Node, g.Steps())
	for n := range Node(g.Nodes) {
		for _, run := range g.Row(n).Runs {
			if wanted[run.Step] {
				sources[run.Step] = append(sources[run.Step], n)
			}
		}
	}
	return sources
}

// InUse lists the relations that have edges, in ascending order.
func (s Schema) InUse() (relations []Relation) {
	for r, info := range s.Relations {
		if info.Edges > 0 {
			relations = append(relations, Relation(r))
		}
	}
	return relations
}
