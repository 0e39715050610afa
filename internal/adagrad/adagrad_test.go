package adagrad

import "testing"

func TestStepsShrinkWithTheSumOfSquares(t *testing.T) {
	var squares float64
	if step := Step(&squares, 4, 10, 9); step != 2 { // 10 / √(9 + 16)
		t.Errorf("first step %v", step)
	}
	if step := Step(&squares, -12, 26, 9); step != 2 { // 26 / √(9 + 16 + 144)
		t.Errorf("second step %v", step)
	}
}
