package gibbs

import "github.com/kgdb/kgdb/models/blocklda/internal/kernel"

// Matrix has a column for each topic. Its rows are padded with zeros, as the kernel needs.
type Matrix[N int32 | float32] struct {
	cells          []N
	topics, stride int
}

func newMatrix[N int32 | float32](rows, topics int) Matrix[N] {
	stride := kernel.Stride(topics)
	return Matrix[N]{make([]N, rows*stride), topics, stride}
}

// Row returns a row without its padding.
func (m Matrix[N]) Row(i int) []N { return m.cells[i*m.stride:][:m.topics] }

func (m Matrix[N]) add(other Matrix[N]) {
	for i, count := range other.cells {
		m.cells[i] += count
	}
}

// transposed needs a square matrix.
func (m Matrix[N]) transposed() Matrix[N] {
	result := newMatrix[N](m.topics, m.topics)
	for y := range m.topics {
		for z, count := range m.Row(y) {
			result.Row(z)[y] = count
		}
	}
	return result
}

func sum[N int | int32](counts []N) (total N) {
	for _, count := range counts {
		total += count
	}
	return total
}
