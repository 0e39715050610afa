package views

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kgdb/kgdb/storage"
)

// A view is two blobs under its name: its record, which is the id of the
// training, a newline and JSON, and its encoded model.
const (
	recordPrefix = "view/"
	modelPrefix  = "model/"
)

// Limits on what views may take of the file.
const (
	maxModelBytes     = 1 << 30
	maxAutomaticViews = 256
	maxAutomaticBytes = 512 << 20
)

// record is all that is stored of a view besides its model.
type record struct {
	// id is unique to one training, so whatever is cached under it stays true
	// across rollbacks and replacements.
	id         string
	name       string
	Definition definition `json:"definition"`
	Automatic  bool       `json:"automatic,omitempty"`
	Stamp      stamp      `json:"stamp"`
	Trained    time.Time  `json:"trained"`
	Seconds    float64    `json:"seconds"`
	Bytes      int        `json:"bytes"`
}

func (r *record) changed(tx *storage.Tx) float64 { return r.Stamp.changed(tx, &r.Definition) }

func (r *record) isStale(tx *storage.Tx) bool {
	changed := r.changed(tx)
	return changed > r.Definition.staleAfter() || changed > 0 && r.Stamp.missesTarget(tx, &r.Definition)
}

// storedID returns the id of the training stored under name, or "", and the
// rest of its record.
func storedID(tx *storage.Tx, name string) (id, rest string) {
	blob, _ := tx.Blob(recordPrefix + name)
	id, rest, _ = strings.Cut(string(blob), "\n")
	return id, rest
}

func (c *Catalog) decodeRecord(name, id, text string) (*record, error) {
	r := &record{id: id, name: name}
	if err := json.Unmarshal([]byte(text), r); err != nil {
		return nil, damagedModel(name, err)
	}
	if c.method(r.Definition.Method) == nil {
		return nil, damagedModel(name, fmt.Errorf("unknown method %q", r.Definition.Method))
	}
	return r, nil
}

func damagedModel(name string, cause error) error {
	return fmt.Errorf("%w: model %s: %w", storage.ErrCorrupt, name, cause)
}

func storedNames(tx *storage.Tx) (names []string) {
	for name := range tx.Blobs(recordPrefix) {
		names = append(names, strings.TrimPrefix(name, recordPrefix))
	}
	return names
}

func put(tx *storage.Tx, r *record, model []byte) error {
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := tx.PutBlob(recordPrefix+r.name, slices.Concat([]byte(r.id+"\n"), text)); err != nil {
		return err
	}
	return tx.PutBlob(modelPrefix+r.name, model)
}

func remove(tx *storage.Tx, name string) {
	tx.DeleteBlob(recordPrefix + name)
	tx.DeleteBlob(modelPrefix + name)
}

// surplus returns the automatic views that the limits leave no room for: those
// trained longest ago. The newest always stays.
func surplus(records []*record) []*record {
	records = slices.DeleteFunc(records, func(r *record) bool { return !r.Automatic })
	slices.SortFunc(records, func(a, b *record) int { return cmp.Or(b.Trained.Compare(a.Trained), cmp.Compare(a.name, b.name)) })
	bytes := 0
	for i, r := range records {
		if bytes += r.Bytes; i >= maxAutomaticViews || i > 0 && bytes > maxAutomaticBytes {
			return records[i:]
		}
	}
	return nil
}
