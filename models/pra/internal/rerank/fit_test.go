package rerank

import (
	"slices"
	"testing"
)

func TestAGainForFewAnswersIsNotWorthAStage(t *testing.T) {
	tuning := &Tuning{SharedL2: 30, StepL2: 200, MinGain: 0.01}
	told := Example{rows: []exampleRow{{inputs: Vector{fromWalk: 1}}, {}}, positives: 1, answers: 1}
	examples := slices.Repeat([]Example{told}, 20)
	if Fit(t.Context(), [][]Example{examples}, tuning) == nil {
		t.Error("evidence that tells every answer was dropped")
	}
	examples = append(examples, Example{answers: 3000})
	if weights := Fit(t.Context(), [][]Example{examples}, tuning); weights != nil {
		t.Errorf("20 answers of 3,020 kept the weights %v", weights)
	}
}
