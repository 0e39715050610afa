package storage

import (
	"bytes"
	"crypto/sha256"
)

const (
	// maxStemText is how much of a name its stem spells out.
	maxStemText = 128
	digestSize  = 16
	digestMark  = 0xFF
	maxStem     = maxStemText + 2 + digestSize
)

// appendStem appends a short key that stands for name and sorts much as it does:
// the name and a zero byte. A name that is too long for that, or holds a zero
// byte, is cut there and followed by a mark and its digest.
func appendStem(dst, name []byte) []byte {
	spelled := stemText(name)
	dst = append(append(dst, spelled...), 0)
	if len(spelled) < len(name) {
		dst = appendDigest(append(dst, digestMark), name)
	}
	return dst
}

func stemText(name []byte) []byte {
	name = name[:min(len(name), maxStemText)]
	if at := bytes.IndexByte(name, 0); at >= 0 {
		return name[:at]
	}
	return name
}

func appendDigest(dst, name []byte) []byte {
	digest := sha256.Sum256(name)
	return append(dst, digest[:digestSize]...)
}
