// Package walk computes the distributions of random walks on a graph. A walker
// always chooses among edges in proportion to their weights.
//
// A path-constrained random walk (Lao and Cohen, ECML 2010) follows a given
// sequence of relations R1…Rn from a source s. Its distribution is
//
//	h_0(e) = 1 if e = s, and 0 otherwise
//	h_i(e) = Σ h_{i-1}(e') · w_Ri(e', e) / Σ_x w_Ri(e', x), summed over e'
//
// A walker that finds no edge to follow is lost, so h may sum to less than 1.
// [Along] computes h exactly. [Walker] computes it for all the paths of a [Trie]
// at once, exactly or by one of the approximations that [Strategy] lists.
//
// A random walk with restart, also called personalized PageRank, ignores paths.
// With restart probability c, start distribution u and transition matrix W, its
// distribution solves
//
//	r = c·u + (1 − c)·W·r
//
// [RestartWalker] approximates r by local push, and [Around] chooses its precision.
//
// Both walkers read the graph through a [View], which hides the edges that a
// query must not see without copying the graph. A walk costs what it reaches and
// not the size of the graph.
package walk
