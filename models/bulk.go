package models

// Bulk is bytes that a decoder has passed over. They may still be in the file,
// so that a question about a large model reads only the parts that it needs.
type Bulk struct {
	read        func(offset, size int) []byte
	start, size int
}

// BulkOf returns bytes that are in memory.
func BulkOf(data []byte) Bulk {
	return LazyBulk(len(data), func(offset, size int) []byte { return data[offset : offset+size : offset+size] })
}

// LazyBulk returns so many bytes, which read fetches in parts.
func LazyBulk(size int, read func(offset, size int) []byte) Bulk { return Bulk{read: read, size: size} }

// Len is the number of bytes.
func (b Bulk) Len() int { return b.size }

// Read returns up to size bytes from offset on. Do not modify them.
func (b Bulk) Read(offset, size int) []byte {
	if offset < 0 || offset >= b.size {
		return nil
	}
	return b.read(b.start+offset, min(size, b.size-offset))
}

// All returns all the bytes. Do not modify them.
func (b Bulk) All() []byte { return b.Read(0, b.size) }
