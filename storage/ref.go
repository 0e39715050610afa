package storage

import "github.com/kgdb/kgdb/storage/internal/pager"

const refSize = pager.RefSize

// fetchBlock copies a stored block to dst, and reports whether it is intact.
func fetchBlock(fetch pager.Fetcher, r pager.Ref, dst *block) bool {
	return fetch(r, (*[blockSize]byte)(dst)) && dst.wellFormed()
}

func badBlock(r pager.Ref) error { return damaged("block %d is missing or fails its checksum", r.ID) }
