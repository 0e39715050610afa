package predict

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// set turns the members of {…} into the edges of a node that is not stored.
type set struct {
	env *stmt.Env
	tx  *storage.Tx
	// openings lists the ways in which such a node can have an edge.
	openings   []opening
	neighbours []models.Neighbour
	skipped    []string
}

type opening struct {
	relation  *storage.Relation
	direction storage.Direction
}

// newSet prepares for a new node at one end of r.
func newSet(env *stmt.Env, tx *storage.Tx, r *storage.Relation, end storage.Direction, profile []models.Relation) *set {
	s := &set{env: env, tx: tx}
	own := tx.EndTypes(r.ID, end)
	for other := range tx.Relations() {
		if slices.Contains(profile, models.Relation(other.ID)) {
			s.openings = append(s.openings, opening{other, storage.Forward})
		}
		if len(profile) > 0 || !graphs.Readable(tx, other) {
			continue
		}
		for _, d := range []storage.Direction{storage.Forward, storage.Backward} {
			fits := slices.ContainsFunc(tx.EndTypes(other.ID, d), func(t storage.Type) bool { return hasType(own, t.ID) })
			if fits && (d == storage.Forward || !other.Symmetric) {
				s.openings = append(s.openings, opening{other, d})
			}
		}
	}
	return s
}

func hasType(types []storage.Type, id storage.TypeID) bool {
	return slices.ContainsFunc(types, func(t storage.Type) bool { return t.ID == id })
}

func (s *set) addAll(term query.Term) error {
	for _, member := range term.Members {
		values, err := s.env.Values(member.Term)
		if err != nil {
			return err
		}
		for _, v := range values {
			if err := cmp.Or(s.env.Ctx.Err(), s.addMember(member, v.String())); err != nil {
				return err
			}
		}
	}
	if len(s.neighbours) > 0 {
		return nil
	}
	return value.Errorf(value.ErrNotFound, term.Pos, "no member of this set is a node that the model can use").
		WithHint("name stored nodes with their types, as in {word:parsing, year:2010}")
}

func (s *set) addMember(member query.Member, text string) error {
	if member.Prose {
		return s.addWords(text)
	}
	found, err := s.find(member.Term, text)
	if err == nil && (len(found) == 0 || !s.join(found[0], 1)) {
		s.skipped = append(s.skipped, text)
	}
	return err
}

func (s *set) addWords(text string) error {
	counted, err := words.Count(s.env.Ctx, text)
	for i := 0; i < len(counted) && err == nil; i, err = i+1, s.env.Ctx.Err() {
		c := counted[i]
		// Stop words are skipped quietly, unless the load kept them.
		if n, ok := s.tx.Node(words.Type + ":" + c.Word); (!ok || !s.join(n, c.Count)) && !words.English().Has([]byte(c.Word)) {
			s.skipped = append(s.skipped, c.Word)
		}
	}
	return err
}

// find returns the node that a member names, if any. A name without its type
// will do if only one node of that name can be joined to the new node.
func (s *set) find(member query.Term, text string) ([]storage.NodeID, error) {
	if n, ok := s.tx.Node(text); ok {
		return []storage.NodeID{n}, nil
	}
	if member.Untyped {
		return nil, nil
	}
	named := slices.DeleteFunc(s.tx.Named(text), func(n storage.NodeID) bool { return len(s.ways(n)) == 0 })
	if len(named) > 1 {
		return nil, value.Errorf(value.ErrAmbiguous, member.Pos, "%s names %d nodes", names.Brief(text), len(named)).
			WithHint("write its type, as in %s", names.Brief(s.tx.Text(named[0])))
	}
	return named, nil
}

func (s *set) join(n storage.NodeID, count int) bool {
	ways := s.ways(n)
	for _, way := range ways {
		s.neighbours = append(s.neighbours, models.Neighbour{Step: names.Step(way.relation, way.direction), Node: models.Node(n), Weight: float32(count)})
	}
	return len(ways) > 0
}

// ways lists the relations that join the new node to n. Of those that suit n's
// type it prefers the ones that lead to n, and then the ones that n has already.
func (s *set) ways(n storage.NodeID) []opening {
	ways := slices.DeleteFunc(slices.Clone(s.openings), func(o opening) bool {
		return !hasType(s.tx.EndTypes(o.relation.ID, o.direction.Reverse()), s.tx.TypeOf(n))
	})
	ways = preferring(ways, func(o opening) bool { return o.direction == storage.Forward })
	return preferring(ways, func(o opening) bool {
		return len(s.tx.AppendNeighbours(nil, n, o.relation.ID, o.direction.Reverse(), 0, 1)) > 0
	})
}

func preferring(ways []opening, good func(opening) bool) []opening {
	if len(ways) > 1 && slices.ContainsFunc(ways, good) {
		return slices.DeleteFunc(ways, func(o opening) bool { return !good(o) })
	}
	return ways
}

// profileOf returns the FROM clause of the automatic view for a set, or nil if
// a member is joined in a way that FROM cannot express.
func profileOf(neighbours []models.Neighbour, target models.Relation) (profile []models.Relation) {
	for _, n := range neighbours {
		if n.Step.IsBackward() || n.Step.Relation() == target {
			return nil
		}
		profile = append(profile, n.Step.Relation())
	}
	return profile
}

func noticeSkipped(env *stmt.Env, skipped []string) {
	const mostListed = 8
	slices.Sort(skipped)
	if skipped = slices.Compact(skipped); len(skipped) == 0 {
		return
	}
	var listed []string
	for _, text := range skipped[:min(len(skipped), mostListed)] {
		listed = append(listed, names.Brief(text))
	}
	if len(skipped) > mostListed {
		listed = append(listed, "…")
	}
	env.Notice("skipped %s that the model cannot use: %s", phrase.Count(len(skipped), "member"), strings.Join(listed, ", "))
}
