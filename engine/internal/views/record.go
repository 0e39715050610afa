package views

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// A view is two blobs under its name: its record, which is an id, a newline and
// JSON, and its encoded model.
const (
	recordPrefix = "view/"
	modelPrefix  = "model/"
)

// record is all that is stored of a view besides its model. It never changes.
type record struct {
	id     string
	name   string
	method models.Method

	Definition definition `json:"definition"`
	Automatic  bool       `json:"automatic,omitempty"`
	Stamp      stamp      `json:"stamp"`
	Trained    time.Time  `json:"trained"`
	Seconds    float64    `json:"seconds"`
	Bytes      int        `json:"bytes"`
	// Annotations are what users have said of the model, such as the names of its
	// topics. A retraining keeps them.
	Annotations map[string]string `json:"annotations,omitempty"`
}

// decodedBytes is about what a model takes in memory.
func (r *record) decodedBytes() int64 { return 3 * int64(r.Bytes) }

// clauses returns what follows the name in the CREATE MODEL that would make r.
func (r *record) clauses() string { return r.Definition.text(r.method) }

func (r *record) quotedName() string { return query.QuoteName(r.name) }

func (r *record) summary() string {
	return fmt.Sprintf("trained model %s in %.2f s", r.quotedName(), r.Seconds)
}

// readRecord returns the id of the record stored under name, or "", and its JSON.
func readRecord(tx *storage.Tx, name string) (id, text string) {
	blob, _ := tx.Blob(recordPrefix + name)
	id, text, _ = strings.Cut(string(blob), "\n")
	return id, text
}

func storedID(tx *storage.Tx, name string) string {
	id, _ := readRecord(tx, name)
	return id
}

func decodeRecord(methods methodSet, name, id, text string) (*record, error) {
	r := &record{id: id, name: name}
	if err := json.Unmarshal([]byte(text), r); err != nil {
		return nil, damagedModel(name, err)
	}
	if r.method = methods.named(r.Definition.Method); r.method == nil {
		r.method = absentMethod(r.Definition.Method)
	}
	return r, nil
}

func (r *record) lacksMethod() bool {
	_, absent := r.method.(absentMethod)
	return absent
}

func (r *record) decodeModel(data models.Bulk) (models.Model, error) {
	model, err := r.method.Decode(models.NewBulkDecoder(data))
	if err != nil && !r.lacksMethod() {
		return nil, damagedModel(r.name, err)
	}
	return model, err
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

func putRecord(tx *storage.Tx, r *record) error {
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return tx.PutBlob(recordPrefix+r.name, slices.Concat([]byte(r.id+"\n"), text))
}

func putView(tx *storage.Tx, r *record, encoded []byte) error {
	if err := putRecord(tx, r); err != nil {
		return err
	}
	return tx.PutBlob(modelPrefix+r.name, encoded)
}

func deleteView(tx *storage.Tx, name string) {
	tx.DeleteBlob(recordPrefix + name)
	tx.DeleteBlob(modelPrefix + name)
}
