// Package matching pairs the rows of a matrix with its columns, one to one, for a
// large sum of gains.
//
// It takes the best pairs first, as Balasubramanyan and Cohen (2010, section 4.1)
// do, and then makes any exchange between two pairs that gains. The result is a
// local optimum of the assignment problem.
package matching

import (
	"cmp"
	"slices"
)

// Pair is a row with a column.
type Pair struct{ Row, Column int }

// NewMatrix returns a matrix of zeros. It must have a row and a column.
func NewMatrix(rows, columns int) [][]float64 {
	return slices.Collect(slices.Chunk(make([]float64, rows*columns), columns))
}

// Match pairs every row or every column, whichever are fewer. Ties go to the earlier column.
func Match(gains [][]float64) []Pair {
	gain := func(p Pair) float64 { return gains[p.Row][p.Column] }
	var candidates []Pair
	for column := range gains[0] {
		for row := range gains {
			candidates = append(candidates, Pair{row, column})
		}
	}
	slices.SortStableFunc(candidates, func(a, b Pair) int { return cmp.Compare(gain(b), gain(a)) })
	rowTaken := make([]bool, len(gains))
	columnTaken := make([]bool, len(gains[0]))
	var matched []Pair
	for _, p := range candidates {
		if !rowTaken[p.Row] && !columnTaken[p.Column] {
			matched = append(matched, p)
			rowTaken[p.Row] = true
			columnTaken[p.Column] = true
		}
	}
	for exchange(matched, gain) {
	}
	return matched
}

// exchange swaps the columns of any two pairs that gain by it, and reports whether any did.
func exchange(matched []Pair, gain func(Pair) float64) (gained bool) {
	for i := range matched {
		for j := range i {
			a := Pair{matched[i].Row, matched[j].Column}
			b := Pair{matched[j].Row, matched[i].Column}
			if gain(a)+gain(b) > gain(matched[i])+gain(matched[j]) {
				matched[i], matched[j] = a, b
				gained = true
			}
		}
	}
	return gained
}
