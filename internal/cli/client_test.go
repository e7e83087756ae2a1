package cli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func cutShort(w http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(w, strings.Repeat("a row\n", 100_000))
	panic(http.ErrAbortHandler)
}

func TestACutExportLeavesNoFile(t *testing.T) {
	web := httptest.NewServer(http.HandlerFunc(cutShort))
	defer web.Close()
	dir := t.TempDir()
	out, exit := run(t, "export", "--server", web.URL, "-o", filepath.Join(dir, "all.jsonl"))
	if left, _ := os.ReadDir(dir); exit != exitFailed || !strings.Contains(out, "not whole") || len(left) > 0 {
		t.Errorf("gave %d %s, and left %v", exit, out, left)
	}
	local := &client{transport: &inProcess{handler: http.HandlerFunc(cutShort)}, base: "http://localhost"}
	if err := local.download(t.Context(), "/", io.Discard); err == nil {
		t.Error("in process, the cut went unnoticed")
	}
}

func TestOnlyReadsAreRepeated(t *testing.T) {
	var calls atomic.Int32
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) <= 2 {
			w.Header().Set("Retry-After", "1")
			http.Error(w, `{"errors":[{"message":"busy\u001b[2J"}]}`, http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, `{"data":{"importSources":[]}}`)
	}))
	defer web.Close()
	if out, _ := run(t, "source", "delete", "x", "--server", web.URL); calls.Load() != 1 || out != "headwater: busy\\x1b[2J\n" {
		t.Errorf("%d calls gave %q", calls.Load(), out)
	}
	if out, exit := run(t, "source", "list", "--server", web.URL); exit != exitOK {
		t.Error(out)
	}
}

func TestACheckFailsOnWhatIsNotHeadwater(t *testing.T) {
	for _, body := range []string{"<html>Sign in</html>", "{}", `{"data":null}`, `{"data":{"impactSet":null}}`, `{"data":{"impactSet":{"totalC`} {
		web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }))
		if out, exit := run(t, "impact", "x", "--fail-if-any", "--server", web.URL); exit != exitFailed {
			t.Errorf("%s gave %d %s", body, exit, out)
		}
		web.Close()
	}
}
