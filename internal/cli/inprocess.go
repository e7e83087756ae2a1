package cli

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
)

// inProcess is a transport that calls a handler with no socket, and streams both ways.
type inProcess struct {
	handler http.Handler
	running sync.WaitGroup
}

func (t *inProcess) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, hangUp := context.WithCancel(request.Context())
	request = request.Clone(ctx)
	if request.Body == nil {
		request.Body = http.NoBody
	} else if request.Body != http.NoBody && request.ContentLength == 0 {
		request.ContentLength = -1 // unknown, as a server says it
	}
	reader, writer := io.Pipe()
	w := &pipedReply{PipeWriter: writer, header: http.Header{}, begun: make(chan *http.Response, 1)}
	t.running.Go(func() {
		defer request.Body.Close()
		defer func() {
			// The server turns every panic into the one that cuts a connection.
			if recover() != nil {
				writer.CloseWithError(io.ErrUnexpectedEOF)
			} else {
				w.WriteHeader(http.StatusOK)
				writer.Close()
			}
			close(w.begun)
		}()
		t.handler.ServeHTTP(w, request)
	})
	response, ok := <-w.begun
	if !ok {
		hangUp()
		return nil, errors.New("the work stopped before it could answer")
	}
	response.Body = pipedBody{reader, hangUp}
	return response, nil
}

type pipedReply struct {
	*io.PipeWriter
	header http.Header
	once   sync.Once
	begun  chan *http.Response
}

func (w *pipedReply) Header() http.Header { return w.header }

func (w *pipedReply) WriteHeader(status int) {
	w.once.Do(func() {
		w.begun <- &http.Response{StatusCode: status, Status: http.StatusText(status), Header: w.header.Clone()}
	})
}

func (w *pipedReply) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	return w.PipeWriter.Write(p)
}

// pipedBody stops the handler when it is closed, as hanging up would.
type pipedBody struct {
	*io.PipeReader
	hangUp context.CancelFunc
}

func (b pipedBody) Close() error {
	b.hangUp()
	return b.PipeReader.Close()
}
