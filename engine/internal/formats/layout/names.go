package layout

import (
	"slices"
	"strings"
	"unicode"
)

// Role is the part that a column plays in an edge.
type Role int

// The roles.
const (
	Source Role = iota
	Relation
	Target
	Weight
	// Direction says whether the edge is directed. It cannot be chosen.
	Direction
	Roles
)

func (r Role) String() string {
	return [Roles]string{"source", "relation", "target", "weight", "direction"}[r]
}

// convention is a usual way to name the columns of an edge. Names go in pairs:
// beside from and to, a subject is that of an e-mail.
type convention struct {
	source, relation, target string
	strength                 strength
}

type strength uint8

const (
	// A plain convention's names count even when they are mixed with another's.
	plain strength = iota
	// A specific one counts only whole, and yields to a plain one.
	specific
	// A weak one has names that are also those of nodes, so it needs a third known name.
	weak
)

var conventions = []convention{
	{"head", "relation", "tail", plain},
	{"subject", "predicate", "object", plain}, // KGX too
	{"entity", "relation", "value", plain},
	{"source", "relation", "target", plain}, // Gephi and networkx too
	{"src", "rel", "dst", plain},
	{"from", "", "to", plain}, // Neptune too
	{"origin", "", "destination", specific},
	{"startid", "relationshiptype", "endid", specific}, // Neo4j
	{"fromnodeid", "", "tonodeid", specific},           // SNAP
	{"sourceid", "", "targetid", specific},
	{"sourcenode", "", "targetnode", specific},
	{"subjectid", "predicateid", "objectid", specific},
	{"fromid", "", "toid", specific},
	{"headid", "relationid", "tailid", specific},
	{"headentity", "", "tailentity", specific},
	{"node1", "label", "node2", weak}, // KGTK
	{"start", "", "end", weak},
}

var (
	relationNames = []string{"relation", "predicate", "rel", "relationshiptype"}
	// looseRelationNames count only where the file needs a relation, and they hold no numbers.
	// labelE is TinkerPop's.
	looseRelationNames = []string{"relationship", "relationtype", "edgetype", "edgelabel", "labele", "interaction", "type", "label"}
	weightNames        = []string{"weight", "probability", "confidence", "candidateprobability"}
)

// key returns a name in lower case, with only its letters and digits.
func key(name string) string {
	if len(name) > 100 {
		return ""
	}
	switch _, kind, _ := cutNeo4j(name); {
	case kind == "START_ID" || kind == "END_ID":
		name = kind
	case name == ":TYPE":
		return "relationshiptype"
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// candidates has the columns whose names suggest each role.
type candidates struct {
	keys []string
	// ends has the strongest conventions whose source and target are both there.
	ends                                        []convention
	sources, targets, relations, loose, weights []int
}

func candidatesIn(names []string) candidates {
	c := candidates{keys: make([]string, len(names))}
	for i, name := range names {
		c.keys[i] = key(name)
	}
	c.relations = c.columns(relationNames...)
	c.loose = c.columns(looseRelationNames...)
	c.weights = c.columns(weightNames...)
	for _, v := range conventions {
		if v.strength == plain {
			c.sources = append(c.sources, c.columns(v.source)...)
			c.targets = append(c.targets, c.columns(v.target)...)
		}
		isWhole := slices.Contains(c.keys, v.source) && slices.Contains(c.keys, v.target)
		isBacked := v.strength != weak || len(c.relations)+len(c.loose)+len(c.weights) > 0
		if isWhole && isBacked && (len(c.ends) == 0 || c.ends[0].strength == v.strength) {
			c.ends = append(c.ends, v)
		}
	}
	if len(c.ends) > 0 {
		c.sources, c.targets = nil, nil
	}
	for _, v := range c.ends {
		c.sources = append(c.sources, c.columns(v.source)...)
		c.targets = append(c.targets, c.columns(v.target)...)
	}
	return c
}

// columns returns those with one of the keys, in the order of the keys.
func (c candidates) columns(keys ...string) (found []int) {
	for _, wanted := range keys {
		for i, k := range c.keys {
			if k == wanted && k != "" {
				found = append(found, i)
			}
		}
	}
	return found
}

// roles counts those that have a candidate.
func (c candidates) roles() int {
	return count([][]int{c.sources, c.relations, c.targets, c.weights}, func(columns []int) bool { return len(columns) > 0 })
}

// namesEdges reports whether names are known for all that an edge needs.
func namesEdges(names []string, o Options) bool {
	c := candidatesIn(names)
	return len(c.sources) > 0 && len(c.targets) > 0 && (o.Into != "" || len(c.relations) > 0)
}

// indexOfName finds a name as it is spelt, or else in any case.
func indexOfName(names []string, name string) int {
	if at := slices.Index(names, name); at >= 0 {
		return at
	}
	return slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) })
}

// rootLetters is how many letters two names share if they have one root.
const rootLetters = 3

var (
	// usualKinds head columns of ids even without the ending.
	usualKinds = strings.Fields("user customer item product movie book")
	// usualRoles are parts that things of one kind play.
	usualRoles = strings.Fields("parent child friend follower followee followed following")
)

// kindOf returns the kind of thing that a name such as movieId numbers, or "".
func kindOf(name string) string {
	kind, isID := strings.CutSuffix(key(name), DefaultID)
	isRole := slices.Contains(usualRoles, kind) ||
		slices.ContainsFunc(conventions, func(c convention) bool { return kind == c.source || kind == c.target || kind+DefaultID == c.source })
	isWord := len(kind) >= rootLetters && strings.Trim(kind, "abcdefghijklmnopqrstuvwxyz") == ""
	if !isWord || isRole || !isID && !slices.Contains(usualKinds, kind) {
		return ""
	}
	return kind
}

// kindsOf returns the two kinds that some names number, if they differ. Names with
// one root, like citing_id and cited_id, are roles of one kind.
func kindsOf(source, target string) [2]string {
	kinds := [2]string{kindOf(source), kindOf(target)}
	if kinds[0] == "" || kinds[1] == "" || kinds[0][:rootLetters] == kinds[1][:rootLetters] {
		return [2]string{}
	}
	return kinds
}
