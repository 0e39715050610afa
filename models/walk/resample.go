package walk

// Particle is an item that survived resampling.
type Particle struct {
	Index int32
	// Mass is the item's own divided by its chance to survive.
	Mass float32
}

// Resample appends to dst about size of the items with the given masses: all
// the heavy ones, and of the others a systematic sample in proportion to mass
// (Fearnhead and Clifford, 2003). phase is a random number from 0 to 1.
func Resample(dst []Particle, masses []float32, size int, phase float32) []Particle {
	var level float32
	if len(masses) > size {
		level = WaterLevel(masses, size, func(int) int { return 1 })
	}
	due := phase * level
	for i, mass := range masses {
		if mass >= level {
			dst = append(dst, Particle{int32(i), mass})
		} else if due -= mass; due < 0 {
			due += level
			dst = append(dst, Particle{int32(i), level})
		}
	}
	return dst
}

// WaterLevel returns the mass of a particle such that the items need about
// size particles, when item i needs no more than parts(i).
func WaterLevel(masses []float32, size int, parts func(i int) int) float32 {
	const rounds, closeEnough = 8, 0.85
	var total float32
	for _, mass := range masses {
		total += mass
	}
	level := total / float32(size)
	for range rounds {
		light, left := float32(0), size
		for i, mass := range masses {
			if n := parts(i); mass >= level*float32(n) {
				left -= n
			} else {
				light += mass
			}
		}
		if left <= 0 || light == 0 {
			break
		}
		previous := level
		if level = light / float32(left); level > closeEnough*previous {
			break
		}
	}
	return level
}
