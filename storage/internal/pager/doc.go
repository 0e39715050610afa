// Package pager keeps numbered blocks of a fixed size, and one small record
// called the head, in a file. It changes them atomically and durably, and knows
// nothing of what they hold. It is the only package that imports bbolt.
//
// # Data structure
//
// The file is a bbolt database with two buckets. One maps a block's id to its
// bytes, four blocks to a page; the other holds the head. bbolt commits by
// shadow paging: it writes the changed pages to free places, syncs, writes the
// older of its two header pages, and syncs again.
//
// A [File] shows only the latest commit, and no bbolt transaction outlasts a
// call. Snapshots are the business of the layer above, so a slow reader never
// holds up a writer that has to grow the memory map.
//
// # Invariants
//
//   - A block is read through a [Ref], which holds its checksum. The caller
//     keeps each Ref in another block or in the head, and the head's checksum
//     covers the number of its commit. That makes a Merkle tree, in which
//     nothing altered, misplaced or stale can pass for the right data.
//   - bbolt checksums only its header pages and trusts the rest. So every page
//     is verified before bbolt follows or rewrites it (verify.go).
//   - A damaged header never takes the file back to an earlier commit: it is
//     rebuilt from the other pages, or the file is refused (recover.go).
//   - A new block has a higher id than all that are in use.
//   - One process holds the file's lock for writing, or any number for reading.
//   - A commit is accepted only while the file still has the name under which
//     it was opened, and still holds the commit before it.
//   - A new file gets its name only once it is whole and synced.
package pager
