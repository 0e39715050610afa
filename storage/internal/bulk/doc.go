// Package bulk writes many edges at once, by sorting them first. They may be
// more than memory holds.
//
// One edge changes three places that lie far apart: the rows of its two ends,
// and the list of its relation. Millions of such random writes would be bound by
// cache misses. In sorted order they are one sequential pass over each keyspace,
// which also leaves its blocks full. The stages are:
//
//  1. Intern. The parts of a Batch number each distinct text in a partitioned hash
//     table, on many goroutines, so that an edge takes 16 bytes. A partition that
//     is full defers the texts that it lacks to a log, as in hybrid hashing.
//  2. Sort the names (Batch.Sort). Each partition becomes a sorted run. Then its
//     log is interned by itself, and becomes another.
//  3. Number. The caller reads the merged runs (Batch.Names), and gives each name
//     the database's id. Only from here on does it need the write lock.
//  4. Sort the edges. A Merge takes them in lists that fit in memory, and sorts
//     each by a stable radix sort, so that repeats keep the order in which they
//     were given. All lists but a single one become runs.
//  5. Merge. It joins the runs with the stored edges. What has changed is sorted
//     again, by source and by target, and joined with the stored rows.
//  6. The notes of the edges are sorted and merged likewise (Batch.Notes).
//
// The sorts are external merge sorts with a single merge (Knuth, The Art of
// Computer Programming, vol. 3, section 5.4). Their results do not depend on
// where the runs are cut, so neither does the graph.
//
// # Memory
//
// The work takes place in a spill.Space. Half of it goes to the stage at hand, a
// quarter to the logs and runs, which go to disk beyond that, and a quarter is
// left to the caller for the blocks that it changes. On top of the space come a
// buffer for each run, and the caller's id for each distinct text.
//
// The package knows nothing of the catalog: callbacks tell the caller what to count.
package bulk

const (
	// stageParts gives the stage at hand half of the space.
	stageParts = 2
	// BlockParts divides the caller's quarter of the space between two writers.
	BlockParts = 8
)
