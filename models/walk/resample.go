package walk

// Particle is an item that survived resampling.
type Particle struct {
	Index int32
	// Mass is the item's own divided by its probability of surviving, which
	// keeps sums over the particles unbiased.
	Mass float32
}

// Resample appends to dst about size of the items with the given masses, by the
// optimal resampling of Fearnhead and Clifford (2003): an item at or above a
// threshold is kept as it is, and the others are sampled systematically, in
// proportion to mass. offset is a random number from 0 to 1.
func Resample(dst []Particle, masses []float32, size int, offset float32) []Particle {
	var threshold float32
	if len(masses) > size {
		threshold = Threshold(masses, nil, size)
	}
	untilNext := offset * threshold
	for i, mass := range masses {
		if mass >= threshold {
			dst = append(dst, Particle{int32(i), mass})
			continue
		}
		untilNext -= mass
		if untilNext < 0 {
			untilNext += threshold
			dst = append(dst, Particle{int32(i), threshold})
		}
	}
	return dst
}

// Threshold returns the mass t of one particle such that the items need about
// size particles. It approaches the solution of
//
//	Σ min(masses[i] / t, limits[i]) = size
//
// from above, so it errs towards fewer particles. If limits is nil, all are 1.
func Threshold(masses, limits []float32, size int) float32 {
	const maxIterations = 8
	const closeEnough = 0.8
	var total float32
	for _, mass := range masses {
		total += mass
	}
	threshold := total / float32(size)
	for range maxIterations {
		sampledMass, keptParticles := splitAt(threshold, masses, limits)
		if keptParticles >= float32(size) || sampledMass == 0 {
			break
		}
		previous := threshold
		threshold = sampledMass / (float32(size) - keptParticles)
		if threshold > closeEnough*previous {
			break
		}
	}
	return threshold
}

// splitAt returns the mass of the items that are sampled at a threshold, and
// the number of particles that the others take.
func splitAt(threshold float32, masses, limits []float32) (sampledMass, keptParticles float32) {
	limit := float32(1)
	for i, mass := range masses {
		if limits != nil {
			limit = limits[i]
		}
		if mass >= threshold*limit {
			keptParticles += limit
		} else {
			sampledMass += mass
		}
	}
	return sampledMass, keptParticles
}
