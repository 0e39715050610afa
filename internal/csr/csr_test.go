package csr

import (
	"slices"
	"testing"
)

func TestWeightsAppearWhenNeeded(t *testing.T) {
	var e Edges[float32]
	e.Add(7, 1)
	if e.Weights != nil {
		t.Errorf("plain edges have the weights %v", e.Weights)
	}
	e.Add(8, 0.5)
	e.Add(9, 1)
	if len(e.Neighbours) != 3 || !slices.Equal(e.Weights, []float32{1, 0.5, 1}) {
		t.Errorf("got %v", e)
	}
}

func TestGroup(t *testing.T) {
	rows := []int{2, 0, 2, 3, 0}
	offsets, order := Group(5, len(rows), func(item int) int { return rows[item] })
	if !slices.Equal(offsets, []uint32{0, 2, 2, 4, 5, 5}) || !slices.Equal(order, []uint32{1, 4, 0, 2, 3}) {
		t.Errorf("offsets %v, order %v", offsets, order)
	}
}
