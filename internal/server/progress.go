package server

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"time"
)

// ProgressType is what an import's Accept header names to get the reply as lines of ImportLine.
const ProgressType = "application/x-ndjson"

// ReadingStage is the stage of an import that counts bytes.
const ReadingStage = "reading"

const progressInterval = 100 * time.Millisecond

// ImportLine is one line of a reply with progress. The last holds the report or the errors.
type ImportLine struct {
	Progress *Progress     `json:"progress,omitempty"`
	Report   *ImportReport `json:"report,omitempty"`
	Failure
}

// Progress says how far a stage of an import has come. Total is 0 if unknown.
type Progress struct {
	Stage string `json:"stage"`
	Done  int    `json:"done"`
	Total int    `json:"total"`
}

// progressReply answers an import, with progress if that was asked for.
type progressReply struct {
	w      *exchange
	wanted bool

	mu   sync.Mutex
	last time.Time
}

func newProgressReply(w http.ResponseWriter, r *http.Request) *progressReply {
	return &progressReply{w: w.(*exchange), wanted: strings.Contains(r.Header.Get("Accept"), ProgressType), last: time.Now()}
}

func (p *progressReply) progress(stage string, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.wanted && time.Since(p.last) >= progressInterval {
		p.last = time.Now()
		p.writeLine(ImportLine{Progress: &Progress{stage, done, total}})
	}
}

func (p *progressReply) finish(report *ImportReport, err error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case err != nil && p.w.status == 0:
		return err
	case err != nil:
		p.w.cause = err
		p.writeLine(ImportLine{Failure: failureOf(err, p.w.Header().Get(requestIDHeader))})
	case p.wanted:
		p.writeLine(ImportLine{Report: report})
	default:
		writeJSON(p.w, http.StatusOK, report)
	}
	return nil
}

// writeLine need not report a client that left: that ends the request's context.
func (p *progressReply) writeLine(line ImportLine) {
	p.w.Header().Set("Content-Type", ProgressType)
	_ = json.NewEncoder(p.w).Encode(line)
	_ = http.NewResponseController(p.w).Flush()
}
