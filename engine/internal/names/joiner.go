package names

import (
	"strings"

	"github.com/kgdb/kgdb/storage"
)

// wordJoiner is invisible. It is stored before a name that starts with a space
// or two slashes, since "note: see" and "type://name" are texts without a type.
const wordJoiner = "\u2060"

func needsJoiner[T string | []byte](name T) bool {
	return len(name) > 0 && name[0] == ' ' || len(name) > 1 && name[0] == '/' && name[1] == '/'
}

// AppendTyped appends the text of the node with that type and name.
func AppendTyped(dst []byte, typ string, name []byte) []byte {
	dst = append(append(dst, typ...), ':')
	if needsJoiner(name) {
		dst = append(dst, wordJoiner...)
	}
	return append(dst, name...)
}

// storedName returns a name as it is stored under a type.
func storedName(name string) string {
	if needsJoiner(name) {
		return wordJoiner + name
	}
	return name
}

// Split is storage.Split, but gives the name as it was written.
func Split(text string) (typ, name string) {
	typ, name = storage.Split(text)
	if written, has := strings.CutPrefix(name, wordJoiner); has && typ != "" && needsJoiner(written) {
		return typ, written
	}
	return typ, name
}

// nameOf returns n's name as it was written.
func nameOf(tx *storage.Tx, n storage.NodeID) string {
	_, name := Split(tx.Text(n))
	return name
}
