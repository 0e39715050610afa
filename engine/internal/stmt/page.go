package stmt

import "github.com/kgdb/kgdb/query"

// Page is the part of a list that LIMIT and OFFSET ask for.
type Page struct{ Start, End int }

// Page is Limit as a range.
func (e *Env) Page(limit query.Limit, usual int) (Page, error) {
	count, offset, err := e.Limit(limit, usual)
	return Page{offset, min(offset+count, NoLimit)}, err
}

// Cut returns the items on a page.
func Cut[T any](items []T, p Page) []T { return items[min(p.Start, len(items)):min(p.End, len(items))] }
