package metrics

import (
	"math"
	"testing"
)

func near(t *testing.T, name string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-12) {
		t.Errorf("%s = %v, want %v", name, got, want)
	}
}

func TestTiesTakeTheMeanRank(t *testing.T) {
	near(t, "rank", PlaceOf(2, []float32{3, 2, 2, 2, 1}).Rank(), 3.5)
}

func TestRanking(t *testing.T) {
	// The first list reads right, wrong, wrong, right, and lacks a third answer.
	var first, all Ranking
	first.Add([]Place{{Above: 2}, {}}, 1)
	all.Add([]Place{{Above: 9, Tied: 2}}, 0)
	all.Add(nil, 0)
	all.Merge(first)
	near(t, "MRR", all.MRR(), (1+1.0/3+1.0/11)/4)
	near(t, "hits at 1", all.Hits1(), 0.25)
	near(t, "hits at 10", all.Hits10(), 0.5)
	near(t, "MAP", all.MAP(), ((1+2.0/4)/3+1.0/11)/2)
	near(t, "hits at 3", all.Hits3(), 0.5)
	near(t, "NDCG at 10", all.NDCG10(), (1+1/math.Log2(5))/(1+1/math.Log2(3)+0.5)/2)
	near(t, "recall at 20", all.Recall20(), (2.0/3+1)/2)
	near(t, "empty MRR", Ranking{}.MRR(), 0)
}

func TestAreasCountTiesFairly(t *testing.T) {
	outcomes := []Outcome{{0.5, true}, {0.9, true}, {0.5, false}, {0.7, false}, {0.1, false}}
	near(t, "AUROC", AUROC(outcomes), (3+1.5)/6)
	near(t, "average precision", AveragePrecision(outcomes), (1+2.0/4)/2)
	if only := []Outcome{{0.5, true}}; !math.IsNaN(AUROC(only)) || !math.IsNaN(AveragePrecision(only)) {
		t.Error("outcomes of one kind have an area")
	}
}

func TestTop(t *testing.T) {
	r := Top([]Outcome{{0.1, true}, {0.9, true}, {0.5, false}}, 2, 4)
	near(t, "precision", r.Precision(), 0.5)
	near(t, "recall", r.Recall(), 0.25)
	near(t, "F1", r.F1(), 1.0/3)
}

func TestCalibrationErrorIgnoresLowScores(t *testing.T) {
	var r Reliability
	r.Add(Outcome{0.01, true}, 100)
	r.Add(Outcome{0.75, true}, 3)
	r.Add(Outcome{0.75, false}, 1)
	r.Add(Outcome{1, false}, 1)
	near(t, "error", r.CalibrationError(), 0.2)
}

func TestAPerfectListMeasuresExactlyOne(t *testing.T) {
	for answers := 1; answers <= 20; answers++ {
		var r Ranking
		r.Add(make([]Place, answers), 0)
		if r.MAP() != 1 || r.NDCG10() != 1 || r.Recall20() != 1 {
			t.Errorf("%d answers: MAP %v, NDCG %v, recall %v", answers, r.MAP(), r.NDCG10(), r.Recall20())
		}
	}
}
