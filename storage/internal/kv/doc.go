// Package kv is an ordered key-value store with snapshot isolation. It knows
// nothing of graphs.
//
// # Trees
//
// A store has a fixed number of keyspaces. Each is a B+tree of slotted blocks,
// which have the same form in memory as in the pager's file. A branch holds the
// id and checksum of each child, and a Checkpoint those of the roots, so a block
// that is altered, missing, misplaced or stale cannot pass for the right one. A
// keyspace that was never written has no block, so adding one changes no file.
//
// # Transactions
//
// There is one writer at a time, which the caller sees to. It copies the path
// from the root to each leaf that it changes (path copying, or copy-on-write),
// and so never alters a node that a Snapshot can reach. The copies are dirty
// until Flush gives them to the file. A caller that logs its changes in the head
// may commit without a flush, and replay its log after Open.
//
// The file holds only the newest version of each block. Readers of older
// snapshots find theirs in an undo log (multiversion concurrency control, MVCC):
// before a commit overwrites blocks, it hands their old contents to the snapshot
// that it supersedes. So no reader holds a transaction of the pager open, and
// none can hold up a writer.
//
// # Memory
//
// The block cache is the trees themselves: a branch points to the children that
// have been read. Eviction clears such pointers, and any clean node can be read
// again from the file or the undo log. The cache keeps to its share of the
// budget. The undo log cannot be evicted, and is charged to the budget whether
// or not it fits. A writer that has a Limit spills its dirty blocks to a
// temporary file, and so can change more than memory holds (spill.go).
//
// Reads have no error results. They halt on damage, so callers run under halt.Guard.
package kv
