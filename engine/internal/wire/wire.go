// Package wire is the protocol that the server and its Go client share.
// docs/server.md describes it for other clients.
//
// A request is one JSON object. An answer is JSON Lines: a row is an array, and
// every other line is an [Event]. Its last event has Done or Error, so an
// answer that was cut short cannot pass for a whole one.
package wire

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kgdb/kgdb/engine"
)

// The paths of the requests, which are all POST.
const (
	QueryPath    = "/query"
	CompletePath = "/complete"
	ReportPath   = "/report"
	PingPath     = "/ping"
)

// ContentType is that of every answer.
const ContentType = "application/jsonl"

// The parts of a query that comes with an upload, as multipart/form-data.
const (
	RequestPart = "request"
	InputPart   = "input"
)

// Query asks to run statements.
type Query struct {
	Query  string                    `json:"query"`
	Params map[string]jsontext.Value `json:"params,omitempty"`
	// Labels asks for a Labelled in place of each cell that has a form for people.
	Labels bool `json:"labels,omitzero"`
	// Batches asks for rows in batches of columns, which a data frame reads faster.
	Batches bool `json:"batches,omitzero"`
	// Hold lets the statements leave a transaction open. The answer then stays
	// open too, and the transaction is rolled back if the client closes it.
	Hold        bool   `json:"hold,omitzero"`
	Transaction string `json:"transaction,omitzero"`
}

// Complete asks for names that start with a prefix.
type Complete struct {
	// Kind is one of NameKinds.
	Kind        string `json:"kind"`
	Prefix      string `json:"prefix"`
	Limit       int    `json:"limit"`
	Batches     bool   `json:"batches,omitzero"`
	Transaction string `json:"transaction,omitzero"`
}

// NameKinds spells each engine.NameKind.
var NameKinds = [...]string{
	engine.NodeNames:     "node",
	engine.RelationNames: "relation",
	engine.TypeNames:     "type",
	engine.ModelNames:    "model",
	engine.MethodNames:   "method",
	engine.LabelNames:    "label",
}

// Report asks for the web page that EXPORT MODEL writes.
type Report struct {
	Model       string `json:"model"`
	Batches     bool   `json:"batches,omitzero"`
	Transaction string `json:"transaction,omitzero"`
}

// Ping asks whether the database can still be read and written.
type Ping struct{}

// Event is a line of an answer that holds no rows.
type Event struct {
	Notice   string    `json:"notice,omitzero"`
	Progress *Progress `json:"progress,omitzero"`
	Columns  []string  `json:"columns,omitzero"`
	Done     *Done     `json:"done,omitzero"`
	Error    *Error    `json:"error,omitzero"`
	// Transaction comes with Done or Error if the request has begun one, as its id,
	// or ended one, as the empty string.
	Transaction *string `json:"transaction,omitzero"`
}

// Progress is engine.Progress.
type Progress struct {
	Task   string `json:"task"`
	Done   int64  `json:"done"`
	Total  int64  `json:"total"`
	Detail string `json:"detail"`
}

// Done is engine.Result.
type Done struct {
	Changed int64  `json:"changed"`
	Summary string `json:"summary,omitzero"`
}

// AppendEvent appends e as a line.
func AppendEvent(dst []byte, e *Event) []byte {
	// The last line of every read is the same, and encoding it would cost a tenth of a point query.
	if e.Done != nil && *e.Done == (Done{}) && e.Transaction == nil {
		return append(dst, `{"done":{"changed":0}}`+"\n"...)
	}
	// With any text allowed, no Event fails to encode.
	line, _ := json.Marshal(e, jsontext.AllowInvalidUTF8(true))
	return append(append(dst, line...), '\n')
}
