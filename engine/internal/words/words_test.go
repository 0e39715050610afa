package words

import (
	"slices"
	"strings"
	"testing"
)

func split(rules Rules, text string) (found []string) {
	rules.NewCutter().Cut([]byte(text), func(word []byte) {
		if !rules.Stop.Has(word) {
			found = append(found, string(word))
		}
	})
	return found
}

func TestCut(t *testing.T) {
	for text, want := range map[string]string{
		"The RNA polymerase III, and the kinase.":      "rna polymerase iii kinase",
		"Nem1p-Spo7p (EF-1) in 2010-2012; 3.14":        "nem1p spo7p ef-1",
		"t-SNE's map of IL‑6, SARS-CoV-2 and NF-κB.":   "t-sne map il-6 sars-cov-2 nf-κb",
		"up-to-date real-time maps--x-rays -1 k- or/y": "date real time maps x-rays",
		"Bronte\u0308’s MOOR\u00a0isn’t far":           "brontë moor far",
		"ok " + strings.Repeat("acgt", 30):             "ok",
		"Москва 한국어 사전":                                "москва 한국어 사전",
		"博物馆 花园\u3000自行车 的":                            "博物馆 花园 自行车",
		"我们去博物馆，看画。":                                   "我们 们去 去博 博物 物馆 看画",
		"用GPU渲染":                                       "gpu 渲染",
		"新しいコンピューターを買う":                                "新し しい コンピューター を買 買う",
		"แมว น้ำ":                                      "แมว น้ำ",
		"แมวกินปลาในสวน":                               "แม มว วกิ กิน นป ปล ลา าใ ใน นส สว วน",
	} {
		if got := strings.Join(split(Rules{Stop: English()}, text), " "); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestCutAtWhitespace(t *testing.T) {
	got := split(Rules{Stop: English(), Whitespace: true}, "The C++ real-time\u3000猫 2020\tnew_york.")
	if want := []string{"c++", "real-time", "猫", "2020", "new_york."}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// FuzzShortCut checks the path for plain words against the segmenter.
func FuzzShortCut(f *testing.F) {
	f.Add("Kinase, 12 a1. e.g. x,. 3,4 花园")
	f.Fuzz(func(t *testing.T, text string) {
		var want []string
		for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r <= ' ' }) {
			if strings.HasSuffix(run, ",") || strings.HasSuffix(run, ".") {
				run = run[:len(run)-1]
			}
			segmentRun([]byte(run), func(word []byte) { want = append(want, string(word)) })
		}
		if got := split(Rules{}, text); !slices.Equal(got, want) {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	})
}

func TestPhrasesAreFrequentNeighbours(t *testing.T) {
	rules := Rules{Stop: English()}
	counter := rules.NewPhraseCounter()
	for i := range minPhraseCount {
		counter.Add("Sea ice forms in real-time. Thaw, melt; the end of winter at 3 degrees")
		counter.Add(strings.Repeat("forms degrees and ", i%2) + strings.Repeat("forms of ", 20))
	}
	counter.Add("rare pair")
	rules.Phrases = counter.Phrases()
	got := strings.Join(split(rules, "Sea ice forms real time, rare pair; sea, ice; sea 2 ice; thaw melt end winter sea"), " ")
	if want := "sea_ice forms real_time rare pair sea ice sea ice thaw melt end winter sea"; got != want || len(rules.Phrases) != 2 {
		t.Errorf("the phrases %v gave %q, want %q", rules.Phrases, got, want)
	}
}
