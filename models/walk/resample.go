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
		level = WaterLevel(masses, nil, size)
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
// size particles, when item i needs no more than parts[i]. If parts is nil, each
// needs one at most.
func WaterLevel(masses, parts []float32, size int) float32 {
	const rounds, closeEnough = 8, 0.8
	var total float32
	for _, mass := range masses {
		total += mass
	}
	level := total / float32(size)
	for range rounds {
		light, used := submerged(masses, parts, level)
		if used >= float32(size) || light == 0 {
			break
		}
		previous := level
		if level = light / (float32(size) - used); level > closeEnough*previous {
			break
		}
	}
	return level
}

// submerged returns the mass of the items that are sampled at level, and the
// particles that the others use.
func submerged(masses, parts []float32, level float32) (light, used float32) {
	most := float32(1)
	for i, mass := range masses {
		if parts != nil {
			most = parts[i]
		}
		if mass >= level*most {
			used += most
		} else {
			light += mass
		}
	}
	return light, used
}
