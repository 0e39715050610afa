// Package bulk writes many edges at once, by sorting them first.
//
// One edge changes three places that lie far apart: the rows of its two ends,
// and the list of its relation. Millions of such random writes would be bound by
// cache misses. In sorted order they are one sequential pass over each keyspace,
// which also leaves its blocks full. The stages are:
//
//  1. Intern. The parts of a Batch number each distinct text in a sharded hash
//     table, on many goroutines, so that an edge takes 16 bytes.
//  2. Number. The caller sorts the texts (SortNames), gives them the database's
//     ids, and takes the edges in those ids (Batch.Take).
//  3. Sort. A Merge sorts the edges by a stable radix sort, so that repeats keep
//     the order in which they were given.
//  4. Merge. It joins them with the stored edges, and then what has changed, by
//     source and by target, with the stored rows.
//
// All of it happens in memory, within the task's budget. The package knows
// nothing of the catalog: callbacks tell the caller what to count.
package bulk
