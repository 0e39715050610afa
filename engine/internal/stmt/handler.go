package stmt

import (
	"reflect"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
)

// Handler runs one kind of command, or binds one kind of table.
type Handler struct {
	kind reflect.Type
	run  func(*Env, query.Statement) (value.Result, error)
	bind func(*Env, query.Statement) (Table, error)
}

// Handle makes run the handler of a command: a statement that returns no rows.
func Handle[S query.Statement](run func(*Env, S) (value.Result, error)) Handler {
	return Handler{kind: reflect.TypeFor[S](), run: func(e *Env, s query.Statement) (value.Result, error) {
		return run(e, s.(S))
	}}
}

// HandleTable makes bind the handler of a statement that returns rows.
func HandleTable[S query.Statement](bind func(*Env, S) (Table, error)) Handler {
	return Handler{kind: reflect.TypeFor[S](), bind: func(e *Env, s query.Statement) (Table, error) {
		return bind(e, s.(S))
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

// IsTable reports whether s returns rows.
func (h Handlers) IsTable(s query.Statement) bool { return h[reflect.TypeOf(s)].bind != nil }

// Run runs a command.
func (e *Env) Run(s query.Statement) (value.Result, error) {
	run := e.Handlers[reflect.TypeOf(s)].run
	if run == nil {
		return value.Result{}, value.Errorf(value.ErrInvalid, s.Position(), "this statement cannot run here")
	}
	return run(e, s)
}

// Bind returns the table of a statement that returns rows.
func (e *Env) Bind(s query.Statement) (Table, error) {
	bind := e.Handlers[reflect.TypeOf(s)].bind
	if bind == nil {
		return nil, value.Errorf(value.ErrInvalid, s.Position(), "this statement returns no rows")
	}
	if e.run.shared != nil {
		return e.run.shared.bind(e, s, bind)
	}
	return bind(e, s)
}

// Open binds and prepares a statement, so that it is ready for Scan.
func (e *Env) Open(s query.Statement) (Table, error) {
	t, err := e.Bind(s)
	if err != nil {
		return nil, err
	}
	return t, t.Prepare(e)
}
