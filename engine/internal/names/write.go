package names

import (
	"slices"
	"sync"

	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// ForWrite returns the text of the node that a literal or parameter means at
// one end of r in a write. The node may be new, and r nil.
func ForWrite(env *stmt.Env, tx *storage.Tx, t query.Term, r *storage.Relation, end storage.Direction) (string, error) {
	text, err := env.Text(t)
	if err != nil {
		return "", err
	}
	return nodeText(tx, nil, t, text, WriteEndOf(tx, r, end))
}

// ForCell is ForWrite for the text that a variable has in one match, which is read as a parameter is.
func (w *Writer) ForCell(variable query.Term, text string, r *storage.Relation, end storage.Direction) (string, error) {
	return nodeText(w.tx, w, variable, text, WriteEndOf(w.tx, r, end))
}

// ForRename returns the new text of n. A name without a type keeps n's.
func ForRename(env *stmt.Env, tx *storage.Tx, t query.Term, n storage.NodeID) (string, error) {
	text, err := env.Text(t)
	if err != nil {
		return "", err
	}
	return nodeText(tx, nil, t, text, WriteEnd{Type: typeName(tx, tx.TypeOf(n))})
}

// nodeText returns the node that t, which has that text, means at an end. w may be nil.
func nodeText(tx *storage.Tx, w *Writer, t query.Term, text string, end WriteEnd) (string, error) {
	typ, _ := storage.Split(text)
	switch {
	case text == "":
		return "", value.Errorf(value.ErrInvalid, t.Pos, "a node's name cannot be empty")
	case t.Untyped && end.Declared:
		return "", value.Errorf(value.ErrInvalid, t.Pos, "%s needs a node of type %s here, not an untyped one", query.QuoteName(end.Relation), end.Type)
	case t.Untyped && typ != "":
		return "", value.Errorf(value.ErrInvalid, t.Pos, "%s cannot be untyped: it starts with the type %s", Brief(text), typ)
	case t.Untyped:
		return text, nil
	case end.mixed && typ != "" && len(tx.Named(text)) == 0:
		return text, nil // No node has this as its name, so it can only be a whole text.
	}
	if !end.takesAsWritten(typ) {
		if w == nil {
			w = NewWriter(tx)
		}
		node, err := w.Append(nil, &end, []byte(text))
		if err != nil {
			return "", value.At(t.Pos, err)
		}
		text = string(node)
	}
	return text, checkNotTwin(tx, t, text, end)
}

// checkNotTwin refuses to make an untyped node whose name exists under a type,
// which is nearly always a type left out. A parameter is data, so it is refused
// only if nodes of that type stand at this end.
func checkNotTwin(tx *storage.Tx, t query.Term, text string, target WriteEnd) error {
	if t.Kind != query.Literal && !target.mixed {
		return nil
	}
	if typ, _ := storage.Split(text); typ != "" {
		return nil
	}
	if _, exists := tx.Node(text); exists {
		return nil
	}
	twins := filter(tx.Named(text), func(n storage.NodeID) bool { return t.Kind == query.Literal || target.place.admits(tx, n) })
	if len(twins) == 0 {
		return nil
	}
	if labelled := LabelsOf(tx).appendLabelled(nil, twins[0]); len(twins) == 1 && len(labelled) > 0 {
		return labelError(tx, t, text, labelled, twins[0])
	}
	return TwinError(t, text, listed(tx, twins))
}

// TwinError refuses the untyped text of t, and offers the typed nodes of that name.
func TwinError(t query.Term, text, typed string) error {
	return value.Errorf(value.ErrAmbiguous, t.Pos, "%s exists only with a type", Brief(text)).
		WithHint("write %s; :%s is the untyped node", typed, Brief(text))
}

// WriteEnd is an end of a relation that is about to get edges.
type WriteEnd struct {
	// Relation is empty where a type alone is asked for, as in RENAME.
	Relation string
	// Type is the end's type, or empty. Declared says that the relation declares
	// it; otherwise all the nodes there merely share it.
	Type     string
	Declared bool

	place Place
	mixed bool
}

// WriteEndOf describes one end of r, which may be nil.
func WriteEndOf(tx *storage.Tx, r *storage.Relation, end storage.Direction) WriteEnd {
	if r == nil {
		return WriteEnd{}
	}
	place := At(r, end)
	return WriteEnd{
		Relation: r.Name,
		Type:     typeName(tx, place.typ),
		Declared: r.Declared[end] != storage.Untyped,
		place:    place,
		mixed:    place.isMixed(),
	}
}

// IsPlain reports whether every value is taken as it is written.
func (e *WriteEnd) IsPlain() bool { return e.Type == "" && !e.mixed }

// takesAsWritten reports whether a value that starts with typ is a node's whole text.
func (e *WriteEnd) takesAsWritten(typ string) bool { return e.IsPlain() || typ != "" && typ == e.Type }

// Writer gives the nodes that values mean in a write. It reads the graph as it
// is before the write, and seldom needs to. It serves one goroutine.
type Writer struct {
	*sharedTx
	// prefixes caches what is known of the words that values start with.
	prefixes map[string]prefixUse
}

// sharedTx lets the forks of a Writer take turns with one transaction.
type sharedTx struct {
	mutex sync.Mutex
	tx    *storage.Tx
	// declaring lists the types that the statement itself is about to declare.
	declaring  []string
	hasUntyped bool
}

// prefixUse says how the graph uses a word that stands before a colon.
type prefixUse struct {
	// declared says that some relation declares a type of that name.
	declared bool
	// inNames lists the types that have names with that prefix, as paper has in paper:pmid:12.
	inNames []string
}

// NewWriter returns a Writer for a statement that will also declare some types.
func NewWriter(tx *storage.Tx, declaring ...string) *Writer {
	return &Writer{sharedTx: &sharedTx{tx: tx, declaring: declaring, hasUntyped: tx.Type(storage.Untyped).Nodes > 0}}
}

// Fork returns a Writer for another goroutine.
func (w *Writer) Fork() *Writer { return &Writer{sharedTx: w.sharedTx} }

func (s *sharedTx) read(fn func(*storage.Tx) error) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return storage.Guard(func() error { return fn(s.tx) })
}

// Append appends the text of the node that a value means at an end. An error
// about the value is a *value.Error without a position.
func (w *Writer) Append(dst []byte, end *WriteEnd, text []byte) ([]byte, error) {
	prefix, _ := storage.Split(text)
	switch {
	case end.takesAsWritten(string(prefix)):
		return append(dst, text...), nil
	case end.mixed:
		return w.appendMixed(dst, end, text)
	case len(prefix) == 0:
		if err := w.checkUntypedTwin(end, text); err != nil {
			return dst, err
		}
	case end.Type != graphs.ProseType:
		use, err := w.useOf(prefix)
		switch {
		case err != nil:
			return dst, err
		case slices.Contains(use.inNames, end.Type):
		case !end.Declared:
			return append(dst, text...), nil // The end becomes mixed.
		case use.declared:
			return dst, end.refuse("%s is of type %s, but %s is needed", Brief(string(text)), prefix, end.Type)
		}
	}
	return AppendTyped(dst, end.Type, text), nil
}

func (e *WriteEnd) refuse(format string, args ...any) error {
	err := value.Errorf(value.ErrInvalid, query.Position{}, format, args...)
	if e.Relation != "" {
		err.Message = "in " + query.QuoteName(e.Relation) + ", " + err.Message
	}
	return err
}

func (w *Writer) appendMixed(dst []byte, end *WriteEnd, text []byte) ([]byte, error) {
	if prefix, _ := storage.Split(text); len(prefix) > 0 {
		if use, err := w.useOf(prefix); err != nil || len(use.inNames) == 0 {
			return append(dst, text...), err // No node has this as its name.
		}
	}
	node := string(text)
	err := w.read(func(tx *storage.Tx) error {
		n, found, err := resolve(tx, node, end.place)
		if found {
			node = tx.Text(n)
		}
		return err
	})
	return append(dst, node...), err
}

// checkUntypedTwin refuses to give a name a type that nobody declared, if that
// would make a twin of an untyped node.
func (w *Writer) checkUntypedTwin(end *WriteEnd, text []byte) error {
	if end.Declared || end.Relation == "" || !w.hasUntyped {
		return nil
	}
	return w.read(func(tx *storage.Tx) error {
		name := string(text)
		if _, exists := tx.NodeOf(storage.Untyped, name); !exists {
			return nil
		}
		if _, exists := ofType(tx, name, end.place.typ); exists {
			return nil
		}
		return value.Errorf(value.ErrAmbiguous, query.Position{}, "%s exists without a type, but in %s the nodes at this end are of type %s",
			Brief(name), query.QuoteName(end.Relation), end.Type).
			WithHint("write %s for a new node, or :%s for the untyped one", Brief(end.Type+":"+name), Brief(name))
	})
}

func (w *Writer) useOf(prefix []byte) (use prefixUse, err error) {
	const mostCached = 4096
	if use, known := w.prefixes[string(prefix)]; known {
		return use, nil
	}
	if w.prefixes == nil || len(w.prefixes) == mostCached {
		w.prefixes = map[string]prefixUse{}
	}
	err = w.read(func(tx *storage.Tx) error {
		use.declared = slices.Contains(w.declaring, string(prefix)) || isDeclared(tx, string(prefix))
		use.inNames = typesWithPrefix(tx, string(prefix)+":")
		w.prefixes[string(prefix)] = use
		return nil
	})
	return use, err
}

func isDeclared(tx *storage.Tx, typeName string) bool {
	typ, exists := tx.TypeNamed(typeName)
	if !exists {
		return false
	}
	for r := range tx.Relations() {
		if slices.Contains(r.Declared[:], typ) {
			return true
		}
	}
	return false
}

// typesWithPrefix lists the types that have a name with that prefix.
func typesWithPrefix(tx *storage.Tx, prefix string) (types []string) {
	const mostScanned = 256 // Millions of names may share a prefix, and its few types show early.
	scanned := 0
	for n := range tx.NodesByName(prefix) {
		if name := typeName(tx, n.Type); name != "" && !slices.Contains(types, name) {
			types = append(types, name)
		}
		if scanned++; scanned == mostScanned {
			break
		}
	}
	return types
}
