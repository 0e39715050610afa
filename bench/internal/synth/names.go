package synth

import (
	"math/rand/v2"
	"strconv"
)

const (
	vocabularyBits = 12
	vocabulary     = 1 << vocabularyBits
)

var (
	nodeTypes = [...]string{"athlete", "city", "company", "sportsteam", "writer", "university", "politician", "musician",
		"country", "book", "animal", "stadium", "newspaper", "scientist", "river", "televisionshow"}
	relationSubjects = [...]string{"agent", "person", "team", "office", "thing"}
	relationVerbs    = [...]string{"worksfor", "belongsto", "competeswith", "locatedin", "knownfor", "leads", "visits", "owns"}
	relationObjects  = [...]string{"group", "place", "event", "product", "field"}
)

// Relation returns the name of the relation of a rank, where 0 is the commonest. It does not depend on the seed.
func Relation(rank int) string {
	subjects, verbs, objects := len(relationSubjects), len(relationVerbs), len(relationObjects)
	name := relationSubjects[rank%subjects] + relationVerbs[rank%verbs] + relationObjects[rank/(subjects*verbs)%objects]
	if round := rank / (subjects * verbs * objects); round > 0 {
		name += strconv.Itoa(round)
	}
	return name
}

// Names gives nodes NELL-like names, such as athlete:dorema_kuvilo, whose order says nothing of their rank.
type Names struct {
	words [vocabulary]string
	salt  uint32
}

// NewNames makes the names of a seed.
func NewNames(seed uint64) *Names {
	random := rand.New(rand.NewPCG(seed, 0))
	names := &Names{salt: random.Uint32()}
	taken := map[string]bool{}
	for i := 0; i < vocabulary; {
		if word := inventWord(random); !taken[word] {
			taken[word], names.words[i] = true, word
			i++
		}
	}
	return names
}

func inventWord(random *rand.Rand) string {
	const consonants, vowels = "bcdfghjklmnprstvwz", "aeiou"
	word := make([]byte, 5+random.IntN(5))
	for i := range word {
		letters := [2]string{consonants, vowels}[i%2]
		word[i] = letters[random.IntN(len(letters))]
	}
	return string(word)
}

// Node returns the name of the node of a rank, where 0 has the most edges. Different ranks have different names.
func (n *Names) Node(rank int) string { return string(n.appendNode(nil, rank)) }

func (n *Names) appendNode(dst []byte, rank int) []byte {
	const pairs = vocabulary * vocabulary
	// Multiplying by an odd number and the shifted xor are each one-to-one on pairs of words.
	pair := (uint32(rank)*0x9E3779B1 + n.salt) % pairs
	pair ^= pair >> vocabularyBits
	dice := pair * 0x85EBCA6B >> 8
	dst = append(append(dst, nodeTypes[dice>>20]...), ':')
	dst = append(append(dst, n.words[pair%vocabulary]...), '_')
	dst = append(dst, n.words[pair/vocabulary]...)
	if dice>>16&7 < 3 {
		dst = append(append(dst, '_'), n.words[dice>>4%vocabulary]...)
	}
	if rank >= pairs {
		dst = strconv.AppendInt(dst, int64(rank/pairs), 10)
	}
	return dst
}

// Word returns the word of a rank in Documents, where 0 is the commonest.
func (n *Names) Word(rank int) string { return n.words[rank%vocabulary] }
