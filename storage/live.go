package storage

// The live table has a bit for each node, which says that it has an edge.
// Reading that from the rows would cost a scan of names a search for each.

// liveGroup is how many nodes share an entry, which has a block to itself.
const liveGroup = 7680

func livePlace(n NodeID) (key nodeKey, at int, bit byte) {
	return (n - n%liveGroup).key(), int(n % liveGroup / 8), 1 << (n % 8)
}

// Live reports whether n has an edge.
func (tx *Tx) Live(n NodeID) bool {
	if tx.NodeCount() == tx.NodeBound() {
		return n < tx.nodeBound
	}
	key, at, bit := livePlace(n)
	bits, _ := tx.get(liveTable, key[:])
	return at < len(bits) && bits[at]&bit != 0
}

// flipLive records that n has got its first edge, or lost its last.
func (tx *Tx) flipLive(n NodeID) {
	key, at, bit := livePlace(n)
	p := probeFor(key[:])
	b := tx.findOwn(liveTable, p)
	if i, found := b.search(p); found && at < len(b.value(i)) {
		b.value(i)[at] ^= bit
		return
	}
	bits := make([]byte, liveGroup/8)
	bits[at] = bit
	tx.put(liveTable, key[:], bits)
}
