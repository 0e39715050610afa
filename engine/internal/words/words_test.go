package words

import (
	"slices"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for text, want := range map[string]string{
		"The RNA polymerase III, and the kinase.": "rna polymerase iii kinase",
		"Nem1p-Spo7p (EF-1) in 2010; 3.14":        "nem1p spo7p ef",
		"Bronte\u0308’s MOOR\u00a0isn’t far":      "brontë moor far",
		"ok " + strings.Repeat("acgt", 30):        "ok",
		"Москва 漢字":                               "москва 漢 字",
	} {
		if got := strings.Join(Split(text, English()), " "); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
	if got := Split("The moor", NewStopList("MOOR\n")); !slices.Equal(got, []string{"the"}) {
		t.Errorf("the user's own list gave %q", got)
	}
}

// FuzzShortCut checks the path for plain words against the segmenter.
func FuzzShortCut(f *testing.F) {
	f.Add("Kinase, 12 a1. e.g. x,. 3,4")
	f.Fuzz(func(t *testing.T, text string) {
		var want []string
		for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r <= ' ' }) {
			segmentRun([]byte(run), func(word []byte) { want = append(want, string(word)) })
		}
		if got := Split(text, nil); !slices.Equal(got, want) {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	})
}
