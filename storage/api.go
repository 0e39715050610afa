package storage

import (
	"context"
	"io"
	"io/fs"
	"iter"
	"time"
)

// Options configure Open. The zero value is usable.
type Options struct {
	// ReadOnly opens an existing file for reading, shared with other readers.
	ReadOnly bool
	// LockTimeout bounds the wait for another process (ErrLocked). Default: 1 s.
	LockTimeout time.Duration
	// BusyTimeout bounds a writer's wait for its turn (ErrBusy). Default: 5 s.
	BusyTimeout time.Duration
	// CacheBytes bounds the cached blocks and Adjacency arrays. Default: 512 MiB.
	CacheBytes int64
}

// DB is an open database. It is safe for concurrent use.
type DB struct{}

// Open opens the file at path, creating it if need be. The path "" gives a
// temporary database.
func Open(path string, options Options) (*DB, error) { panic("unfinished") }

// Close closes the database. Transactions still open fail with ErrClosed.
func (db *DB) Close() error { panic("unfinished") }

// ReadOnly reports whether the database refuses writers.
func (db *DB) ReadOnly() bool { panic("unfinished") }

// IsFile reports whether info describes the database's own file.
func (db *DB) IsFile(info fs.FileInfo) bool { panic("unfinished") }

// Begin starts a transaction. Readers never wait and never hold up a writer,
// however long they stay open. Writers take turns.
func (db *DB) Begin(ctx context.Context, writable bool) (*Tx, error) { panic("unfinished") }

// Backup writes a copy of the committed database to w while others go on writing.
func (db *DB) Backup(ctx context.Context, w io.Writer) (int64, error) { panic("unfinished") }

// Compact gives unused space back and returns the file's size before and after.
func (db *DB) Compact(ctx context.Context) (before, after int64, err error) { panic("unfinished") }

// Tx is a transaction. It serves one goroutine at a time.
type Tx struct{}

// Commit makes the writes durable and ends the transaction.
func (tx *Tx) Commit() error { panic("unfinished") }

// Rollback ends the transaction, if it has not ended, and drops its writes.
func (tx *Tx) Rollback() { panic("unfinished") }

// Writable reports whether tx may write.
func (tx *Tx) Writable() bool { panic("unfinished") }

// Version identifies the committed graph that tx began on. Blobs do not change it.
func (tx *Tx) Version() uint64 { panic("unfinished") }

// Dirty reports whether tx has changed the graph, so that Version no longer describes what it sees.
func (tx *Tx) Dirty() bool { panic("unfinished") }

// Writes grows with every effective write of tx, to graph or blobs.
func (tx *Tx) Writes() uint64 { panic("unfinished") }

// Check verifies everything that tx sees, and the file's own pages.
func (tx *Tx) Check(ctx context.Context) error { panic("unfinished") }

// Node returns the live node with exactly that text.
func (tx *Tx) Node(text string) (NodeID, bool) { panic("unfinished") }

// NodeOf returns the live node of that type and name.
func (tx *Tx) NodeOf(typ TypeID, name string) (NodeID, bool) { panic("unfinished") }

// Named returns the live nodes of that name, in any type or none, ordered by type name.
func (tx *Tx) Named(name string) []NodeID { panic("unfinished") }

// Intern returns the id for text, making one if need be. The node is live
// once it has an edge. The caller has put text in NFC.
func (tx *Tx) Intern(text string) (NodeID, error) { panic("unfinished") }

// Text returns a node as it prints: "type:name", or the name alone.
func (tx *Tx) Text(n NodeID) string { panic("unfinished") }

// AppendText appends Text(n) to dst. Ascending ids are quickest.
func (tx *Tx) AppendText(dst []byte, n NodeID) []byte { panic("unfinished") }

// Name returns a node's text without its type.
func (tx *Tx) Name(n NodeID) string { panic("unfinished") }

// TypeOf returns a node's type.
func (tx *Tx) TypeOf(n NodeID) TypeID { panic("unfinished") }

// NodeTypes returns the type of every id below NodeBound. Do not modify it.
func (tx *Tx) NodeTypes() []TypeID { panic("unfinished") }

// Live reports whether n has an edge.
func (tx *Tx) Live(n NodeID) bool { panic("unfinished") }

// NodeBound is above every node id.
func (tx *Tx) NodeBound() int { panic("unfinished") }

// NodeCount is the number of live nodes.
func (tx *Tx) NodeCount() int { panic("unfinished") }

// Node is a node met in a scan. Name is valid until the scan goes on.
type Node struct {
	ID   NodeID
	Type TypeID
	Name []byte
}

// Nodes yields the live nodes in order of id.
func (tx *Tx) Nodes() iter.Seq[Node] { panic("unfinished") }

// NodesByName yields the live nodes whose name (without the type) starts with
// prefix, ordered by name and then type name. The order never depends on ids.
func (tx *Tx) NodesByName(prefix string) iter.Seq[Node] { panic("unfinished") }

// Type describes a node type.
type Type struct {
	ID   TypeID
	Name string
	// Nodes counts the live nodes.
	Nodes int
}

// Types lists every type ever used, indexed by id. Do not modify it.
func (tx *Tx) Types() []Type { panic("unfinished") }

// TypeNamed returns the type of that name, which may have no live nodes.
func (tx *Tx) TypeNamed(name string) (TypeID, bool) { panic("unfinished") }

// InternType returns the type of that name, making it if need be.
func (tx *Tx) InternType(name string) (TypeID, error) { panic("unfinished") }

// Relation describes a relation. Do not modify it, and look it up again after a write.
type Relation struct {
	ID   RelationID
	Name string
	Declaration
	// Edges counts stored edges: a symmetric pair counts once.
	Edges int
	// Changes counts the edges ever added, deleted or given another weight.
	Changes uint64
	// Ends describes the sources, at index Forward, and the targets, at
	// Backward. They are equal in a symmetric relation.
	Ends [2]End
}

// Declaration is what a user says about a relation. Storage does not enforce the types.
type Declaration struct {
	// Declared holds the types of sources and targets, or Untyped for none.
	Declared  [2]TypeID
	Symmetric bool
	// Guess marks a relation made by INSERT PREDICT.
	Guess bool
}

// End describes the nodes at one end of a relation.
type End struct {
	// Nodes counts the distinct nodes.
	Nodes int
}

// SharedType returns the type of the end's nodes, if there are some and all have the same.
func (e End) SharedType() (TypeID, bool) { panic("unfinished") }

// EndTypes lists the types of r's sources (Forward) or targets (Backward) in
// order of id, with Nodes counting the distinct nodes there.
func (tx *Tx) EndTypes(r RelationID, end Direction) []Type { panic("unfinished") }

// Relation returns the relation with that id, or nil if it was dropped or never made.
func (tx *Tx) Relation(r RelationID) *Relation { panic("unfinished") }

// RelationNamed returns the relation of that name, or nil.
func (tx *Tx) RelationNamed(name string) *Relation { panic("unfinished") }

// Relations yields the relations in order of id.
func (tx *Tx) Relations() iter.Seq[*Relation] { panic("unfinished") }

// RelationBound is above every relation id.
func (tx *Tx) RelationBound() int { panic("unfinished") }

// InternRelation returns the relation of that name, making it if need be.
func (tx *Tx) InternRelation(name string) (RelationID, error) { panic("unfinished") }

// Declare replaces r's declaration. If r becomes symmetric, edges stored both
// ways become one, with the higher weight. It cannot cease to be symmetric.
func (tx *Tx) Declare(ctx context.Context, r RelationID, d Declaration) error { panic("unfinished") }

// DropRelation deletes r and its edges.
func (tx *Tx) DropRelation(ctx context.Context, r RelationID) error { panic("unfinished") }

// Change is the effect of storing an edge.
type Change uint8

// The effects of Put.
const (
	Unchanged Change = iota
	Added
	Reweighted
)

// Put stores an edge, or sets its weight, which must be finite and above 0.
func (tx *Tx) Put(e Edge) Change { panic("unfinished") }

// Delete removes an edge and reports whether it was stored.
func (tx *Tx) Delete(source NodeID, r RelationID, target NodeID) bool { panic("unfinished") }

// Weight returns an edge's weight, or 0 if it is not stored.
func (tx *Tx) Weight(source NodeID, r RelationID, target NodeID) float64 { panic("unfinished") }

// Neighbours yields the nodes that r reaches from n in order of id, with the weights.
func (tx *Tx) Neighbours(n NodeID, r RelationID, d Direction) iter.Seq2[NodeID, float64] {
	panic("unfinished")
}

// Row yields n's edges in order of relation, direction and neighbour. A
// symmetric relation shows only as Forward. Asking for rows in ascending order
// of n is a sequential pass over the file.
func (tx *Tx) Row(n NodeID) iter.Seq[Arc] { panic("unfinished") }

// Edges yields r's edges by source, then target. A symmetric pair comes once,
// with the smaller id as its source.
func (tx *Tx) Edges(r RelationID) iter.Seq[Edge] { panic("unfinished") }

// Adjacency is one relation in one direction, as immutable compressed rows.
// It outlives its transaction, and any number of goroutines may read it.
type Adjacency struct {
	// Nodes lists the nodes that have edges, in ascending order.
	Nodes []NodeID
	// Neighbours[Offsets[i]:Offsets[i+1]] are those of Nodes[i], in ascending order.
	Offsets    []uint32
	Neighbours []NodeID
	// Weights runs beside Neighbours, or is nil if all are 1.
	Weights []float64
}

// Span returns the part of Neighbours that belongs to n, in constant time.
func (a *Adjacency) Span(n NodeID) (start, end uint32) { panic("unfinished") }

// Of returns n's neighbours.
func (a *Adjacency) Of(n NodeID) []NodeID { panic("unfinished") }

// Reserve asks for more memory from a budget. An error stops the work. Nil means no limit.
type Reserve func(bytes int64) error

// Adjacency returns r's arrays, from the cache or built at a cost in proportion
// to r's edges. They are rebuilt after a change to r, so point queries should use Neighbours.
func (tx *Tx) Adjacency(ctx context.Context, r RelationID, d Direction, reserve Reserve) (*Adjacency, error) {
	panic("unfinished")
}

// CachedAdjacency returns r's arrays if they are at hand, or nil.
func (tx *Tx) CachedAdjacency(r RelationID, d Direction) *Adjacency { panic("unfinished") }

// Batch collects edges by name for Tx.Load. It needs no transaction, and is safe for concurrent use.
type Batch struct{}

// BatchOptions configure a Batch.
type BatchOptions struct {
	// KeepHighest keeps an edge's highest weight, the stored one included, in place of the last.
	KeepHighest bool
	// Threads bounds the goroutines of Load. Default: 1.
	Threads int
	// Reserve is told of the memory that the batch and its Load take, one call at a time.
	Reserve Reserve
}

// NewBatch returns an empty batch.
func NewBatch(options BatchOptions) *Batch { panic("unfinished") }

// Part is one goroutine's share of a batch, such as a chunk of a file.
type Part struct{}

// Part opens a part. Its edges count as later than those of parts with a lower order.
func (b *Batch) Part(order int) *Part { panic("unfinished") }

// Add copies an edge into the batch. source and target are whole node texts in
// NFC. It fails with ErrInvalid or ErrLimit for this edge, or with Reserve's error.
func (p *Part) Add(source, relation, target []byte, weight float64) error { panic("unfinished") }

// Close ends the part. Every part must be closed before Load.
func (p *Part) Close() error { panic("unfinished") }

// Loaded is the outcome of Load. Added, Reweighted and Duplicates sum to the batch's edges.
type Loaded struct {
	Added, Reweighted, Duplicates int
	// FirstNew is the lowest id that Load gave out: the new nodes run from it to NodeBound.
	FirstNew NodeID
}

// Load merges b into the graph and uses it up. Relations that do not exist are
// made, so declare symmetric ones first. After an error, roll tx back.
func (tx *Tx) Load(ctx context.Context, b *Batch) (Loaded, error) { panic("unfinished") }

// Blob returns a copy of the blob of that name.
func (tx *Tx) Blob(name string) ([]byte, bool) { panic("unfinished") }

// PutBlob stores a copy of data under name.
func (tx *Tx) PutBlob(name string, data []byte) error { panic("unfinished") }

// DeleteBlob removes a blob and reports whether there was one.
func (tx *Tx) DeleteBlob(name string) bool { panic("unfinished") }

// Blobs yields the name and size of each blob whose name starts with prefix, in order.
func (tx *Tx) Blobs(prefix string) iter.Seq2[string, int] { panic("unfinished") }
