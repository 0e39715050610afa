// Package storage keeps a graph of typed nodes and weighted edges with
// properties, and named blobs, in one file. docs/file-format.md describes the file.
//
// All access goes through a Tx, which sees one snapshot and its own writes.
// Reads have no error results: a read that meets damage panics, and Guard
// turns that panic into an error. Use a Tx only under Guard.
//
// Do not write to a Tx while ranging over one of its iterators. Reading is fine.
//
// # Layers
//
// This package is the graph's schema: it says which keys and values stand for
// what, and keeps their counts right. Below it, under internal:
//
//   - bulk sorts many edges and merges them into the stored ones.
//   - triples packs a sorted set of id triples into a keyspace.
//   - kv is an ordered key-value store with snapshots and a block cache.
//   - spill keeps what a large write has no memory for in temporary files.
//   - pager commits numbered blocks to the file.
//
// # Parts
//
// A Tx is made of parts, each of which uses only those before it:
//
//   - session: the snapshot, the kv transaction and the journal (session.go, head.go).
//   - catalog: types, relations, and the counts that plans rest on.
//   - dictionary: node ids to texts and back, and which nodes are live.
//   - propertyStore: the properties of edges.
//   - degreeIndex: the degrees of hubs, in segments.
//   - edgeStore: every edge three times, in the row of each end and under its relation.
//   - arrayStore: a relation as compressed sparse rows (CSR), cached.
//   - blobStore: named blobs, such as models.
//
// Work that spans the parts has a type of its own: loader, collector, checker and copier.
//
// # Invariants
//
//   - Ids are dense and never reused, so a stored model cannot mistake one node for another.
//   - A node is live while it has an edge. Every live node has a text; a dead one
//     keeps its text, and so its id, until the collector or Compact reclaims it.
//   - The three copies of an edge agree, and only a stored edge has properties.
//   - Every count in the catalog and the degree index is exact. Check verifies all of this.
//
// # Adding a keyspace
//
// Add a constant to the list in session.go, and a part that reads and writes it
// through session.tree. Embed the part in Tx, and set it up in newTx. Before
// each write it calls session.changeUnlogged or changeAside, or Commit finds
// nothing to store. The head, Compact and Backup, and the verification of its
// blocks by Check follow from the list. Older versions cannot read the new head,
// so raise Format.
package storage
