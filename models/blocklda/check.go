package blocklda

import (
	"bytes"
	"context"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// Check reads all that Decode passed over. Questions skip malformed parts in silence, as the
// file's checksums have all but ruled them out.
func (m *Model) Check(ctx context.Context) error {
	if slices.ContainsFunc(m.blocks, m.isMalformed) {
		return models.ErrMalformed
	}
	for _, t := range m.tables {
		if err := t.check(ctx); err != nil {
			return err
		}
	}
	return nil
}

// check writes the rows again from what can be read of them, which must give the same bytes.
func (t *table) check(ctx context.Context) error {
	again, records, size := t.rows, make([]byte, 0, t.records.Len()), 0
	for i, r := range t.all() {
		if stopped(ctx, i) {
			return ctx.Err()
		}
		if t.isMalformed(r.counts) {
			return models.ErrMalformed
		}
		records, size = t.appendRecord(records, *r), i+1
	}
	again.setRecords(records, size)
	if t.hasTerms() && t.leaders() == nil || size != t.size || !bytes.Equal(records, t.records.All()) || !bytes.Equal(again.index.All(), t.index.All()) {
		return models.ErrMalformed
	}
	return nil
}

func (k packing) isMalformed(p packed) bool {
	for last := -1; len(p) > 0; {
		z, left := number(p)
		count, left := number(left)
		if left == nil || z <= last || z >= k.topics || count == 0 {
			return true
		}
		last, p = z, left
	}
	return false
}
