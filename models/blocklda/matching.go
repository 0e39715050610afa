package blocklda

import (
	"cmp"
	"slices"
)

// pair is a row of a matrix with a column.
type pair struct{ row, column int }

// match pairs rows with columns one to one, for a large sum of gains. It takes
// the best pairs first, and then makes any exchange that gains. Ties go to
// the earlier column.
func match(gains [][]float64) []pair {
	gain := func(p pair) float64 { return gains[p.row][p.column] }
	var candidates, matched []pair
	for column := range gains[0] {
		for row := range gains {
			candidates = append(candidates, pair{row, column})
		}
	}
	slices.SortStableFunc(candidates, func(a, b pair) int { return cmp.Compare(gain(b), gain(a)) })
	rowTaken, columnTaken := make([]bool, len(gains)), make([]bool, len(gains[0]))
	for _, p := range candidates {
		if !rowTaken[p.row] && !columnTaken[p.column] {
			matched, rowTaken[p.row], columnTaken[p.column] = append(matched, p), true, true
		}
	}
	for exchange(matched, gain) {
	}
	return matched
}

// exchange swaps the columns of any two pairs that gain by it, and reports whether any did.
func exchange(matched []pair, gain func(pair) float64) (gained bool) {
	for i := range matched {
		for j := range i {
			a, b := pair{matched[i].row, matched[j].column}, pair{matched[j].row, matched[i].column}
			if gain(a)+gain(b) > gain(matched[i])+gain(matched[j]) {
				matched[i], matched[j], gained = a, b, true
			}
		}
	}
	return gained
}

func newMatrix(rows, columns int) [][]float64 {
	return slices.Collect(slices.Chunk(make([]float64, rows*columns), columns))
}
