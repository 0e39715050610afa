package repl

// suspend does nothing, since Windows has no job control.
func suspend() {}
