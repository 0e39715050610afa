package storage

// BlobPart returns a copy of up to size bytes of a blob, from offset on. It
// reads only the pieces that hold them.
func (tx *Tx) BlobPart(name string, offset, size int) []byte {
	key := blobDataKey(name)
	part, full := make([]byte, 0, size), pieceSize(key)
	for len(part) < size {
		at := offset + len(part)
		piece, _ := tx.get(blobTable, pieceKey(key, uint32(at/full)))
		if len(piece) <= at%full {
			break
		}
		piece = piece[at%full:]
		part = append(part, piece[:min(len(piece), size-len(part))]...)
	}
	return part
}
