package models

// MixStep is what SplitMix64 adds to its state for each number.
const MixStep = 0x9e3779b97f4a7c15

// Mix scrambles x by the finaliser of SplitMix64 (Steele, Lea and Flood 2014).
func Mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
