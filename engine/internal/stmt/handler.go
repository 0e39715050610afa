package stmt

import (
	"reflect"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
)

// Handler runs one kind of statement.
type Handler struct {
	kind reflect.Type
	run  func(*Env, query.Statement) (value.Result, error)
}

// Handle makes run the handler of the statements that it takes.
func Handle[S query.Statement](run func(*Env, S) (value.Result, error)) Handler {
	return Handler{reflect.TypeFor[S](), func(e *Env, s query.Statement) (value.Result, error) {
		return run(e, s.(S))
	}}
}

// Handlers finds a statement's handler.
type Handlers map[reflect.Type]Handler

// Join indexes the packages' lists of handlers.
func Join(lists ...[]Handler) Handlers {
	all := Handlers{}
	for _, list := range lists {
		for _, h := range list {
			all[h.kind] = h
		}
	}
	return all
}

// Run runs s, which may be a statement inside the one that e was made for.
func (e *Env) Run(s query.Statement) (value.Result, error) {
	h, ok := e.Handlers[reflect.TypeOf(s)]
	if !ok {
		return value.Result{}, value.Errorf(value.ErrInvalid, s.Position(), "this statement cannot run here")
	}
	return h.run(e, s)
}
