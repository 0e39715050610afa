// Package storage keeps a graph of typed nodes and weighted edges, and named
// blobs, in one bbolt file. docs/file-format.md describes the file.
//
// All access goes through a Tx, which sees one snapshot and its own writes.
// Reads have no error results: a read that meets damage panics, and Guard
// turns that panic into an error. Use a Tx only under Guard.
//
// Do not write to a Tx while ranging over one of its iterators. Reading is fine.
//
// The package has four layers, named here with their main files:
//
//   - Package pager keeps numbered blocks and one head in the file.
//   - The tables are copy-on-write B+trees of those blocks: block, vertex, cursor,
//     tree, long and sweep, with cache for reading and commit for writing.
//   - The graph lies in the tables. chunk and editor pack its triples; edges,
//     nodes, texts and live read it; put changes it; catalog, relations and ends
//     count it; and head journals small commits.
//   - Whole jobs: batch, load, bulk and merge write many edges, adjacency builds
//     arrays for joins and models, and check, copy and compact look after the file.
package storage
