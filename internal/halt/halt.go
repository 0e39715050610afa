// Package halt abandons a computation with an error, from inner loops that
// would be slower and harder to read if each returned one.
//
// It panics with a private type and recovers that type alone, as encoding/json
// does, so the panic of a bug is never mistaken for an error. An exported
// function that may halt either runs under Guard or says that its caller must.
package halt

type halted struct{ error }

// With unwinds the stack to the nearest Guard or Catch, which gives err.
func With(err error) { panic(halted{err}) }

// On halts if err is not nil.
func On(err error) {
	if err != nil {
		With(err)
	}
}

// Catch stores the error of a halt in *err. It must be deferred directly.
func Catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case halted:
		*err = cause.error
	default:
		panic(cause)
	}
}

// Guard returns the error that fn returns or halts with.
func Guard(fn func() error) (err error) {
	defer Catch(&err)
	return fn()
}
