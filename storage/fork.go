package storage

// Fork returns a reader of what tx sees, for another goroutine. It must be ended
// with Rollback. It outlives a read-only tx, but lasts only until a writer writes.
func (tx *Tx) Fork() *Tx {
	tx.here()
	tx.store.users.Add(1)
	return tx.view()
}
