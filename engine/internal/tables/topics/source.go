package topics

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// defaultMethod is that of a statement without USING.
const defaultMethod = blocklda.Name

// source chooses the view that a statement reads.
type source struct {
	catalog *views.Catalog
	using   query.Using
	// subject is the node that the statement is about, if any.
	subject query.Subject
	// needsWords and needsLinks say what a model must read to answer.
	needsWords, needsLinks bool

	view *views.Reference
	// notice tells the user what was chosen for them.
	notice string
}

func (s *source) bind(env *stmt.Env, tx *storage.Tx) error {
	request := views.Request{Using: s.using, Method: defaultMethod}
	method, automatic, err := topicMethod(s.catalog, tx, request)
	if err != nil {
		return err
	}
	typ, hasType, err := s.subjectType(env, tx)
	if err != nil {
		return err
	}
	switch {
	case !automatic:
	case hasType:
		request, err = s.requestForType(env, tx, method, typ)
	default:
		request, err = s.requestForAny(tx, method)
	}
	if err != nil {
		return err
	}
	if s.view, err = s.catalog.Bind(env, tx, request); err != nil {
		return err
	}
	if s.view.Name() != request.Using.Model.Text {
		s.notice = "using " + clauses(tx, method, s.view.Inputs(tx))
	}
	return nil
}

// topicMethod refuses a method without topics before anything is trained for it.
func topicMethod(catalog *views.Catalog, tx *storage.Tx, request views.Request) (method models.Method, automatic bool, err error) {
	method, automatic, err = catalog.MethodOf(tx, request)
	if err == nil && !HasTopics(method) {
		err = value.Errorf(value.ErrInvalid, request.Using.Model.Pos, "a %s model has no topics", method.Name()).
			WithHint("name %s, or a model made with it", defaultMethod)
	}
	return method, automatic, err
}

// subjectType returns the type of the subject, unless there is none, or it is an input that names no type.
func (s *source) subjectType(env *stmt.Env, tx *storage.Tx) (typ storage.TypeID, known bool, err error) {
	switch {
	case s.subject.Node.Given() && s.subject.Node.Kind != query.Variable:
		n, err := names.Subject(env, tx, s.subject)
		if err != nil {
			return 0, false, err
		}
		return tx.TypeOf(n), true, nil
	case s.subject.Type.Given():
		typ, err := names.Type(tx, s.subject.Type)
		return typ, err == nil, err
	}
	return 0, false, nil
}

func (s *source) hasUsing() bool { return s.using.Model.Given() || len(s.using.With) > 0 }

func requestByName(name string) views.Request {
	return views.Request{Using: query.Using{Model: query.Name{Text: name}}}
}

// requestForType chooses for a node: the one named model that covers its type, or else that type's automatic view.
func (s *source) requestForType(env *stmt.Env, tx *storage.Tx, method models.Method, typ storage.TypeID) (views.Request, error) {
	request := views.Request{Using: s.using, Method: defaultMethod, Inputs: readableBy(method, schemaOf(tx).forSubject(typ))}
	if !s.hasUsing() {
		covering, err := topicModels(s.catalog, tx, func(in views.Inputs) bool { return coversType(tx, in, typ) })
		if err != nil {
			return request, err
		}
		if named := onlyNamed(covering); len(named) == 1 {
			s.notice = "using model " + query.QuoteName(named[0].Name)
			return requestByName(named[0].Name), nil
		}
		if earlier, ok := s.earlierView(env, tx, request, covering); ok {
			return earlier, nil
		}
	}
	if len(request.Inputs.For)+len(request.Inputs.From) == 0 {
		return request, value.Errorf(value.ErrNoData, s.subject.Node.Pos, "%s has no edges that a model can read", s.subject.Node).
			WithHint("models read neither prose nor guesses")
	}
	return request, nil
}

// earlierView finds the view that request would have been before more relations were
// loaded. Its topics may have names, and their numbers may be in use, so it is kept.
func (s *source) earlierView(env *stmt.Env, tx *storage.Tx, request views.Request, candidates []views.Listed) (views.Request, bool) {
	wanted := request.Inputs
	size := func(in views.Inputs) int { return len(in.For) + len(in.From) }
	slices.SortStableFunc(candidates, func(a, b views.Listed) int { return size(b.Inputs) - size(a.Inputs) })
	for _, v := range candidates {
		if !isSubset(v.For, wanted.For) || !isSubset(v.From, wanted.From) {
			continue
		}
		request.Inputs = v.Inputs
		if ref, err := s.catalog.Bind(env, tx, request); err != nil || ref.Name() != v.Name {
			continue // it has a name, a method or options of its own
		}
		if size(v.Inputs) == size(wanted) {
			break
		}
		s.notice = fmt.Sprintf("using %s, which was trained before; DROP MODEL %s for new topics by %s",
			clauses(tx, v.Method, v.Inputs), query.QuoteName(v.Name), clauses(tx, v.Method, wanted))
		return requestByName(v.Name), true
	}
	return request, false
}

// requestForAny chooses for a statement without a node: the one named model that can
// answer it, or else the one topic model there is, or else what the data suggest.
func (s *source) requestForAny(tx *storage.Tx, method models.Method) (views.Request, error) {
	all, err := topicModels(s.catalog, tx, nil)
	if err != nil {
		return views.Request{}, err
	}
	if s.hasUsing() || len(all) == 0 {
		in, err := usualInputs(tx, all)
		return views.Request{Using: s.using, Method: defaultMethod, Inputs: readableBy(method, in)}, err
	}
	able := slices.DeleteFunc(slices.Clone(all), func(v views.Listed) bool { return !s.canAnswer(tx, v.Inputs) })
	for _, candidates := range [][]views.Listed{onlyNamed(able), able, all} {
		if len(candidates) == 1 {
			return requestByName(candidates[0].Name), nil
		}
	}
	return views.Request{}, askWhich(all)
}

func (s *source) canAnswer(tx *storage.Tx, in views.Inputs) bool {
	word, hasWords := tx.TypeNamed(words.Type)
	return (!s.needsLinks || len(in.For) > 0) && (!s.needsWords || hasWords && coversType(tx, in, word))
}

// topicModels lists the views that have topics, and that suit if that is not nil.
func topicModels(catalog *views.Catalog, tx *storage.Tx, suits func(views.Inputs) bool) ([]views.Listed, error) {
	all, err := catalog.List(tx)
	return slices.DeleteFunc(all, func(v views.Listed) bool { return !HasTopics(v.Method) || suits != nil && !suits(v.Inputs) }), err
}

func onlyNamed(list []views.Listed) []views.Listed {
	return slices.DeleteFunc(slices.Clone(list), func(v views.Listed) bool { return v.Automatic })
}

func coversType(tx *storage.Tx, in views.Inputs, typ storage.TypeID) bool {
	return slices.Contains(typesAt(tx, slices.Concat(in.For, in.From), storage.Forward, storage.Backward), typ)
}

func askWhich(known []views.Listed) error {
	var quoted []string
	for _, v := range known {
		quoted = append(quoted, query.QuoteName(v.Name))
	}
	return value.Errorf(value.ErrAmbiguous, query.Position{}, "there are %d topic models", len(known)).
		WithHint("add USING and one of %s", strings.Join(quoted, ", "))
}

// usualInputs returns the inputs that the known topic models share or, if there are
// none, those that the data suggest.
func usualInputs(tx *storage.Tx, known []views.Listed) (views.Inputs, error) {
	var used []views.Inputs
	for _, v := range known {
		used = append(used, v.Inputs)
	}
	if in, ok := only(used); ok {
		return in, nil
	}
	if len(known) > 0 {
		return views.Inputs{}, askWhich(known)
	}
	if in, ok := schemaOf(tx).obvious(); ok {
		return in, nil
	}
	return views.Inputs{}, value.Errorf(value.ErrNoModel, query.Position{}, "there is no topic model yet").
		WithHint("ask for the TOPICS OF a node, or run CREATE MODEL name USING %s FOR links FROM (bags)", defaultMethod)
}

// clauses spells a view as CREATE MODEL would.
func clauses(tx *storage.Tx, method models.Method, in views.Inputs) string {
	list := func(relations []models.Relation) string {
		const most = 12 // DESCRIBE MODEL lists them all
		var quoted []string
		for _, r := range relations {
			quoted = append(quoted, query.QuoteName(names.RelationName(tx, r)))
		}
		slices.Sort(quoted)
		if len(quoted) > most {
			return fmt.Sprintf("%s and %d more", strings.Join(quoted[:most], ", "), len(quoted)-most)
		}
		return strings.Join(quoted, ", ")
	}
	text := method.Name()
	if len(in.For) > 0 {
		text += " FOR " + list(in.For)
	}
	if len(in.From) > 0 {
		text += " FROM (" + list(in.From) + ")"
	}
	return text
}

// ensure trains the view if it is missing or stale.
func (s *source) ensure(env *stmt.Env) error {
	if err := s.view.Ensure(env); err != nil {
		return err
	}
	if s.notice != "" {
		env.Notice("%s", s.notice)
	}
	return nil
}

// open reads the model whole for a subquery, which may ask about every node.
func (s *source) open(env *stmt.Env, tx *storage.Tx) (*reader, error) {
	open := s.view.Open
	if env.IsSubquery() {
		open = s.view.Load
	}
	view, err := open(env, tx)
	if err != nil {
		return nil, err
	}
	return newReader(env, tx, view), nil
}
