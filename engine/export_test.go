package engine

import "github.com/kgdb/kgdb/models"

// OpenWrapped is Open with each method wrapped, so that a test can watch and
// hold up training.
func OpenWrapped(path string, options *Options, wrap func(models.Method) models.Method) (*DB, error) {
	wrapped := methods()
	for i, m := range wrapped {
		wrapped[i] = wrap(m)
	}
	return open(path, options, wrapped)
}
