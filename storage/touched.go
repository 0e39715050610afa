package storage

// TouchedSince lists the ends of the edges that have changed since r.Changes was
// changes. It reports false if they are too many, or too old, to be remembered.
func (r *Relation) TouchedSince(changes uint64) (nodes []NodeID, known bool) {
	edges, known := r.editsSince(changes, Forward)
	for _, e := range edges {
		nodes = append(nodes, e.Source, e.Target)
	}
	return nodes, known
}
