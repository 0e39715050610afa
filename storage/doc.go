// Package storage keeps a graph of typed nodes and weighted edges, and named
// blobs, in one bbolt file. docs/file-format.md describes the file.
//
// All access goes through a Tx, which sees one snapshot and its own writes.
// Reads have no error results: a read that meets damage panics, and Guard
// turns that panic into an error. Use a Tx only under Guard.
//
// Do not write to a Tx while ranging over one of its iterators. Reading is fine.
package storage
