package server

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/engine/internal/wire"
)

// body reads a request within the limits on size and idle time.
type body struct {
	request *http.Request
	control *http.ResponseController
	options *Options
	// upload is what '-' reads, if decode has found one.
	upload io.Reader

	// reading is held by each Read. A loader's goroutine may outlive its statement,
	// and must not touch the connection after close.
	reading sync.Mutex
	// ended says that there is nothing more to read. From then on net/http watches
	// the connection for the client's leaving, and a read deadline would end that.
	ended  atomic.Bool
	closed atomic.Bool
	once   sync.Once
}

func newBody(w http.ResponseWriter, r *http.Request, o *Options) *body {
	return &body{request: r, control: http.NewResponseController(w), options: o}
}

func (b *body) Read(p []byte) (int, error) {
	b.reading.Lock()
	defer b.reading.Unlock()
	if b.ended.Load() {
		return 0, io.EOF
	}
	// A ResponseWriter without deadlines leaves them to its own server.
	if !b.closed.Load() {
		_ = b.control.SetReadDeadline(time.Now().Add(b.options.IdleTimeout))
	}
	if b.closed.Load() {
		return 0, http.ErrBodyReadAfterClose
	}
	n, err := b.request.Body.Read(p)
	if errors.Is(err, io.EOF) {
		b.ended.Store(true)
	} else if err != nil {
		b.closed.Store(true)
	}
	return n, err
}

// close ends a Read that waits, and fails later ones.
func (b *body) close() {
	b.once.Do(func() {
		b.closed.Store(true)
		if !b.ended.Load() {
			_ = b.control.SetReadDeadline(time.Now())
		}
		b.reading.Lock()
		defer b.reading.Unlock()
	})
}

// discard reads the rest. A failure only means that the client has left.
func (b *body) discard() { _, _ = io.Copy(io.Discard, b) }

// decode reads the JSON object, and leaves an upload that follows it to be streamed.
func (b *body) decode(request any) error {
	if !strings.HasPrefix(b.request.Header.Get("Content-Type"), "multipart/") {
		return b.decodeFrom(b, request)
	}
	_, params, _ := mime.ParseMediaType(b.request.Header.Get("Content-Type")) // Without a boundary, no part is found.
	parts := multipart.NewReader(b, params["boundary"])
	part, err := nextPart(parts, wire.RequestPart)
	if err != nil {
		return err
	}
	if err := b.decodeFrom(part, request); err != nil {
		return err
	}
	if part, err = nextPart(parts, wire.InputPart); err != nil {
		return err
	}
	b.upload = &upload{part: part, body: b}
	_ = b.control.EnableFullDuplex() // Progress goes out while the upload comes in. HTTP/2 needs no asking.
	return nil
}

func nextPart(parts *multipart.Reader, name string) (*multipart.Part, error) {
	part, err := parts.NextRawPart()
	if err != nil || part.FormName() != name {
		return nil, failure(engine.ErrInvalid, "the upload lacks its part %q", name).
			WithHint("send the JSON object as %q, and then the data as %q", wire.RequestPart, wire.InputPart)
	}
	return part, nil
}

// requestBuffers hold a request's text while it is decoded.
var requestBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// recycle returns a buffer to the pool, unless a long request has grown it.
func recycle(text *bytes.Buffer) {
	const mostKept = 64 << 10
	if text.Cap() <= mostKept {
		text.Reset()
		requestBuffers.Put(text)
	}
}

func (b *body) decodeFrom(r io.Reader, request any) error {
	limit := b.options.MaxRequestBytes
	text := requestBuffers.Get().(*bytes.Buffer)
	defer recycle(text)
	length, err := text.ReadFrom(io.LimitReader(r, limit+1))
	switch {
	case err != nil:
		return failure(engine.ErrInvalid, "cannot read the request: %v", err)
	case length > limit:
		return failure(engine.ErrLimit, "the request is longer than %d bytes", limit).WithHint("send data as an upload, for LOAD '-'")
	}
	if err := json.Unmarshal(text.Bytes(), request, json.RejectUnknownMembers(true)); err != nil {
		return failure(engine.ErrInvalid, "%s", describeJSON(err)).WithHint(`send an object such as {"query": "SHOW RELATIONS"}`)
	}
	return nil
}

// describeJSON words a fault without the Go types that the library names.
func describeJSON(err error) string {
	e, isJSON := errors.AsType[*json.SemanticError](err)
	switch {
	case !isJSON:
		return "the request is not JSON: " + strings.TrimPrefix(err.Error(), "jsontext: ")
	case e.JSONPointer == "":
		return "the request is not an object"
	case errors.Is(err, json.ErrUnknownName):
		return fmt.Sprintf("the request has an unknown member %q", e.JSONPointer.LastToken())
	}
	return fmt.Sprintf("the request's member %q has the wrong type", e.JSONPointer.LastToken())
}

// upload is the data that follows a request.
type upload struct {
	part *multipart.Part
	body *body
}

// Read never lets a cut-off upload pass for a short one, as io.ErrUnexpectedEOF might.
func (u *upload) Read(p []byte) (int, error) {
	n, err := u.part.Read(p)
	switch {
	case errors.Is(err, io.EOF):
		u.body.discard() // so that net/http watches the connection again
	case err != nil:
		err = failure(engine.ErrBadInput, "the upload was cut off or stalled: %v", err)
	}
	return n, err
}
