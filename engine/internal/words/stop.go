package words

import (
	"maps"
	"strings"
	"sync"
)

// StopList is a set of words that say too little to be stored.
type StopList map[string]struct{}

// English returns the function words of English, and its single letters.
func English() StopList { return maps.Clone(english()) }

var english = sync.OnceValue(func() StopList {
	list := StopList{}
	for word := range strings.FieldsSeq(EnglishText) {
		list[word] = struct{}{}
	}
	return list
})

// Has reports whether word is in the list.
func (l StopList) Has(word []byte) bool {
	_, has := l[string(word)]
	return has
}

// EnglishText is the list that English returns, as a file would hold it.
const EnglishText = `
a b c d e f g h i j k l m n o p q r s t u v w x y z
an the this that these those each every either neither some any all both few many much more most other others
another such no none own same several
me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers herself
it its itself they them their theirs themselves who whom whose which what whatever whichever whoever
am is are was were be been being have has had having do does did doing
can cannot could may might must shall should will would
aren't can't couldn't didn't doesn't don't hadn't hasn't haven't isn't mustn't shouldn't wasn't weren't won't wouldn't
i'd i'll i'm i've we'd we'll we're we've you'd you'll you're you've he'd he'll she'd she'll they'd they'll they're they've
about above across after against along among amongst around as at before behind below beside besides between beyond by
despite down during except for from in inside into of off on onto out outside over per since than through throughout to
toward towards under until up upon via with within without
and or but nor so yet if unless because although though while whereas whether when whenever where whereby wherever why how
not also again already always ever never often only just very too quite rather then there here thus hence therefore however
moreover furthermore otherwise even still once now else etc e.g i.e et al
`
