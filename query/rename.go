package query

import "reflect"

// Renamer gives the new texts of a statement's names.
type Renamer struct {
	// Name gets the names of relations, and those of types, models and columns.
	Name func(string) string
	// Literal gets the literals that have no quotes.
	Literal func(Term) Term
}

// Apply returns a copy of s with new names. The options of LOAD and READ stay
// as they are, since they name a file's columns.
func (r Renamer) Apply(s Statement) Statement {
	r.replace(reflect.ValueOf(&s).Elem())
	return s
}

// replace renames within v, having first copied whatever v shares with the original tree.
func (r Renamer) replace(v reflect.Value) {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		if v.IsNil() {
			return
		}
		copied := reflect.New(v.Elem().Type())
		copied.Elem().Set(v.Elem())
		r.replace(copied.Elem())
		if v.Kind() == reflect.Interface {
			copied = copied.Elem()
		}
		v.Set(copied)
	case reflect.Slice:
		if v.Len() > 0 {
			v.Set(reflect.AppendSlice(reflect.Zero(v.Type()), v))
		}
		for i := range v.Len() {
			r.replace(v.Index(i))
		}
	case reflect.Struct:
		r.replaceInStruct(v)
	}
}

func (r Renamer) replaceInStruct(v reflect.Value) {
	switch node := v.Addr().Interface().(type) {
	case *Read:
		return
	case *Load:
		r.replace(reflect.ValueOf(&node.Into).Elem())
		return
	case *Name:
		node.Text = r.Name(node.Text)
	case *Path:
		node.Relation = r.Name(node.Relation)
	case *Term:
		if node.Kind == Literal && !node.Quoted {
			*node = r.Literal(*node)
		}
	}
	for i := range v.NumField() {
		if v.Type().Field(i).IsExported() {
			r.replace(v.Field(i))
		}
	}
}
