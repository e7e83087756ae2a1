package viewer_test

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"headwater/internal/server"
)

func TestTheExamplesFindSomethingInTheDemo(t *testing.T) {
	s := demoSite(t, server.Config{})
	examples := strings.Split(get("/static/examples.graphql").Body.String(), "\n\n#")
	if len(examples) != 5 {
		t.Errorf("found %d examples", len(examples))
	}
	for _, example := range examples {
		answer, _ := json.Marshal(s.ask("#" + example))
		if !strings.Contains(string(answer), `"nodes":[{`) {
			t.Errorf("%s\ngives %s", example, answer)
		}
	}
}

var cdnFile = regexp.MustCompile(`^https://cdn\.jsdelivr\.net/npm/([a-z-]+)@[\d.]+/(.*)$`)

// answerCDN answers requests for the CDN inside the browser, from the npm packages
// under a folder, so that the page's integrity hashes are checked with no network.
func (b *tab) answerCDN(packages string) {
	b.t.Helper()
	requests := chromedp.Events(b.ctx, fetch.RequestPaused)
	b.check(chromedp.Call(b.ctx, fetch.Enable, fetch.EnableParams{Patterns: []*fetch.RequestPattern{{URLPattern: "https://*"}}}))
	go func() {
		for request, err := range requests {
			if err != nil {
				return
			}
			file := cdnFile.ReplaceAllString(request.Request.URL, "$1/$2")
			body, err := os.ReadFile(packages + "/" + file)
			if err != nil {
				_, _ = chromedp.Call(b.ctx, fetch.FailRequest, fetch.FailRequestParams{
					RequestID: request.RequestID, ErrorReason: network.ErrorReasonInternetDisconnected,
				})
				continue
			}
			contentType := "text/javascript; charset=utf-8"
			if strings.HasSuffix(file, ".css") {
				contentType = "text/css"
			}
			_, _ = chromedp.Call(b.ctx, fetch.FulfillRequest, fetch.FulfillRequestParams{
				RequestID: request.RequestID, ResponseCode: 200, Body: body,
				ResponseHeaders: []*fetch.HeaderEntry{{Name: "Access-Control-Allow-Origin", Value: "*"}, {Name: "Content-Type", Value: contentType}},
			})
		}
	}()
}

func TestPlayground(t *testing.T) {
	if _, err := os.Stat("node_modules/graphiql"); err != nil {
		lacking(t, "`npm ci` to have run in internal/viewer")
	}
	b := newTab(t, demoSite(t, server.Config{}).URL)
	b.answerCDN("node_modules")
	b.open("/playground")
	b.wait(`texts(".graphiql-tab-button")`, "Lineage,Impact,Column,Search,Runs")
	b.sees(".graphiql-query-editor", "daily_revenue")
	b.click(".graphiql-execute-button")
	b.sees(".result-window", "warehouse://marts/daily_revenue")
	b.press("Show Documentation Explorer")
	b.sees(".graphiql-doc-explorer", "Mutation")
}

func TestPlaygroundWithNoCDN(t *testing.T) {
	b := newTab(t, emptySite(t, server.Config{}).URL)
	b.expected = []string{"ERR_INTERNET_DISCONNECTED"}
	b.answerCDN(t.TempDir())
	b.open("/playground").sees("h1", "GraphiQL could not be loaded")
	b.wait(`all("pre").length`, "5")
}
