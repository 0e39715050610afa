// Package walk computes where random walks over a graph end: walks constrained
// to a sequence of relations, exactly or by one of the fast strategies of Lao
// and Cohen (KDD 2010), and walks with restart. A walker takes an edge in
// proportion to its weight.
package walk
