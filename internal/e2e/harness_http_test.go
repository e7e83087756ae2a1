package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"headwater/internal/server"
)

type (
	vars         = map[string]any
	importReport = server.ImportReport
)

// reply is any answer. Data and Errors are set if it is JSON that has them.
type reply struct {
	Status int             `json:"-"`
	Header http.Header     `json:"-"`
	Body   []byte          `json:"-"`
	Data   json.RawMessage `json:"data"`
	Errors []replyError    `json:"errors"`
}

type replyError struct {
	Message    string
	File       string
	Line       int
	Path       []any
	Extensions map[string]any
}

// code is the first error's, or empty if there is none.
func (r *reply) code() string {
	if len(r.Errors) == 0 {
		return ""
	}
	code, _ := r.Errors[0].Extensions["code"].(string)
	return code
}

// send makes a request, with headers given as pairs of name and value.
func (h *harness) send(method, target string, body io.Reader, headers ...string) *reply {
	h.t.Helper()
	if strings.HasPrefix(target, "/") {
		target = h.URL + target
	}
	request, err := http.NewRequestWithContext(h.t.Context(), method, target, body)
	if err != nil {
		h.t.Fatal(err)
	}
	if h.Token != "" {
		request.Header.Set("Authorization", "Bearer "+h.Token)
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		h.t.Fatal(err)
	}
	defer response.Body.Close()
	r := &reply{Status: response.StatusCode, Header: response.Header}
	if r.Body, err = io.ReadAll(response.Body); err != nil {
		h.t.Fatalf("%s %s: %v", method, request.URL.Path, err)
	}
	_ = json.Unmarshal(r.Body, r) // not every reply is JSON
	return r
}

func (h *harness) get(target string, headers ...string) *reply {
	h.t.Helper()
	return h.send(http.MethodGet, target, nil, headers...)
}

func (h *harness) post(target string, body []byte, headers ...string) *reply {
	h.t.Helper()
	return h.send(http.MethodPost, target, bytes.NewReader(body), headers...)
}

func (h *harness) query(query string, variables vars) *reply {
	h.t.Helper()
	body, err := json.Marshal(vars{"query": query, "variables": variables})
	if err != nil {
		h.t.Fatal(err)
	}
	return h.post("/graphql", body)
}

// must runs a query that has to succeed, and decodes its data unless into is nil.
func (h *harness) must(query string, variables vars, into any) {
	h.t.Helper()
	r := h.query(query, variables)
	if r.Status != http.StatusOK || len(r.Errors) > 0 {
		h.t.Fatalf("%s\nwith %v\ngave %d %.2000s", query, variables, r.Status, r.Body)
	}
	if into != nil {
		if err := json.Unmarshal(r.Data, into); err != nil {
			h.t.Fatalf("%v in %.2000s", err, r.Data)
		}
	}
}

// load imports a text, mostly native JSON Lines, under a source.
func (h *harness) load(source, content string) importReport {
	h.t.Helper()
	return h.imported(h.post("/import?importSource="+url.QueryEscape(source), []byte(content)))
}

// loadFiles imports files with the given query string.
func (h *harness) loadFiles(params string, paths ...string) importReport {
	h.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			h.t.Fatal(err)
		}
		// A buffer takes every write.
		part, _ := form.CreateFormFile("file", filepath.Base(path))
		_, _ = part.Write(content)
	}
	form.Close()
	return h.imported(h.post("/import?"+params, body.Bytes(), "Content-Type", form.FormDataContentType()))
}

func (h *harness) imported(r *reply) (report importReport) {
	h.t.Helper()
	if err := json.Unmarshal(r.Body, &report); err != nil || r.Status != http.StatusOK {
		h.t.Fatalf("the import gave %d %.2000s", r.Status, r.Body)
	}
	return report
}
