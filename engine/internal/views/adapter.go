package views

import (
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// LateRequest is a Request for the handlers that are not yet tables.
type LateRequest struct {
	Using  query.Using
	Method string
	Own    []string
	Inputs func(tx *storage.Tx, method string) (Inputs, error)
	Check  func(*storage.Tx) error
}

func catalogOf(env *stmt.Env) *Catalog { return env.Views.(*Catalog) }

func (r LateRequest) bind(env *stmt.Env, tx *storage.Tx) (*Reference, error) {
	request := Request{Using: r.Using, Method: r.Method, Own: r.Own}
	method, automatic, err := catalogOf(env).MethodOf(tx, request)
	if automatic {
		request.Inputs, err = r.Inputs(tx, method.Name())
	}
	if err != nil {
		return nil, err
	}
	return catalogOf(env).Bind(env, tx, request)
}

// Read runs the three phases for a LateRequest.
func Read(env *stmt.Env, r LateRequest, answer func(*storage.Tx, *View) error) error {
	var ref *Reference
	err := env.Read(func(tx *storage.Tx) (err error) {
		if ref, err = r.bind(env, tx); err == nil && r.Check != nil {
			err = r.Check(tx)
		}
		return err
	})
	if err == nil {
		err = ref.Ensure(env)
	}
	if err != nil {
		return err
	}
	return env.Read(func(tx *storage.Tx) error {
		view, err := ref.Load(env, tx)
		if err != nil {
			return err
		}
		return answer(tx, view)
	})
}

// Prepare is Reference.Training.
func Prepare(env *stmt.Env, tx *storage.Tx, r LateRequest) (*Training, error) {
	ref, err := r.bind(env, tx)
	if err != nil {
		return nil, err
	}
	return ref.Training(env, tx)
}

// MethodOf is Catalog.MethodOf.
func MethodOf(env *stmt.Env, tx *storage.Tx, r LateRequest) (string, error) {
	method, _, err := catalogOf(env).MethodOf(tx, Request{Using: r.Using, Method: r.Method})
	if err != nil {
		return "", err
	}
	return method.Name(), nil
}

// List is Catalog.List.
func List(env *stmt.Env, tx *storage.Tx) ([]Listed, error) { return catalogOf(env).List(tx) }

// Stored is Catalog.Stored.
func Stored(env *stmt.Env, tx *storage.Tx, name query.Name) (*View, error) {
	return catalogOf(env).Stored(env, tx, name)
}
