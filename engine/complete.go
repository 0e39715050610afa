package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/storage"
)

// NameKind is a kind of name that Complete can find.
type NameKind uint8

// The kinds of name.
const (
	NodeNames NameKind = iota
	RelationNames
	TypeNames
	ModelNames
	MethodNames
	// LabelNames are the labels of nodes, which may stand for them in a statement that does not write.
	LabelNames
)

// Complete returns up to limit names that start with prefix, in order and
// without quotes. A node also matches by its name without its type. It is
// quick on a graph of any size, for a shell or a search box.
func (s *session) Complete(ctx context.Context, kind NameKind, prefix string, limit int) (found []string, err error) {
	if err := s.enter(ctx); err != nil {
		return nil, err
	}
	defer s.leave()
	env := s.db.shared.NewEnv(ctx)
	if s.state != nil && s.state.tx != nil && !s.state.tx.aborted {
		env.Tx = s.state.tx.store
	}
	err = env.Read(func(tx *storage.Tx) (err error) {
		switch kind {
		case NodeNames:
			found = names.Complete(tx, prefix, limit)
			return nil
		case LabelNames:
			found = names.LabelsOf(tx).Complete(prefix, limit)
			return nil
		}
		found, err = allNames(s.db.catalog, tx, kind)
		found = slices.DeleteFunc(found, func(name string) bool { return !strings.HasPrefix(name, prefix) })
		return err
	})
	slices.Sort(found)
	return found[:min(len(found), max(limit, 0))], err
}

func allNames(catalog *views.Catalog, tx *storage.Tx, kind NameKind) (all []string, err error) {
	switch kind {
	case RelationNames:
		for r := range tx.Relations() {
			all = append(all, r.Name)
		}
	case TypeNames:
		all = names.Types(tx)
	case ModelNames:
		var listed []views.Listed
		listed, err = catalog.List(tx)
		for _, view := range listed {
			all = append(all, view.Name)
		}
	case MethodNames:
		for _, m := range catalog.Methods() {
			all = append(all, m.Name())
		}
	}
	return all, err
}

// MethodOptions returns the names that WITH may set for a method such as
// "PRA", or for any method if there is none of that name.
func MethodOptions(method string) []string {
	var all []string
	for _, m := range methods() {
		own := options.Names(views.Options(m))
		if strings.EqualFold(m.Name(), method) {
			return own
		}
		all = append(all, own...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
