package models

// Untrained is the error for a question along a step that a model did not
// learn. forwardsOnly says that it learned the reverse, with a FROM clause.
func Untrained(step Step, forwardsOnly bool) error {
	if forwardsOnly {
		return &DataError{
			Relation: step.Relation(), Message: "cannot be asked backwards of a model made with FROM",
			Hint: "rank its targets, or use a model without FROM",
		}
	}
	return &DataError{
		Relation: step.Relation(), Message: "is not one that this model was trained for",
		Hint: "name it after FOR, or use REFRESH MODEL if it is newer",
	}
}
