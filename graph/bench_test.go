package graph

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"headwater/internal/lineage"
)

// layers puts layers of tables under db://seed, each table reading three of the layer before.
func layers(depth, width int) *lineage.Facts {
	facts := &lineage.Facts{Assets: []lineage.Asset{{ID: "db://seed", Kind: lineage.Dataset}}}
	id := func(layer, i int) string {
		return fmt.Sprintf("db://warehouse/layer_%02d/customer_orders_%05d", layer, i%width)
	}
	for layer := range depth {
		for i := range width {
			facts.Assets = append(facts.Assets, lineage.Asset{ID: id(layer, i), Kind: lineage.Dataset})
			sources := []string{"db://seed"}
			if layer > 0 {
				sources = []string{id(layer-1, i), id(layer-1, i*7+1), id(layer-1, i*13+2)}
			}
			for _, source := range sources {
				facts.Flows = append(facts.Flows, lineage.Flow{Source: source, Target: id(layer, i)})
			}
		}
	}
	return facts
}

var benchedTrace = mustJSON(params{
	Query: `query($seed: ID!) { trace(input: {seed: $seed, direction: IMPACT, maxNodes: 100000}) {
		nodes { impactHops asset { id name type } } links { source target kind } } }`,
	Variables: vars{"seed": "db://seed"},
})

type benchedAnswer struct {
	Trace struct {
		Nodes []struct {
			ImpactHops int `json:"impactHops"`
			Asset      struct {
				ID   string `json:"id"`
				Name string `json:"name"`
				Type string `json:"type"`
			} `json:"asset"`
		} `json:"nodes"`
		Links []struct {
			Source string `json:"source"`
			Target string `json:"target"`
			Kind   string `json:"kind"`
		} `json:"links"`
	} `json:"trace"`
}

// overLoopback gives a function that posts a body over HTTP and reads the whole answer.
func overLoopback(b *testing.B, a *API) func(body []byte) {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.ServeHTTP(w, r.WithContext(lineage.WithCaller(r.Context(), lineage.Local)))
	}))
	b.Cleanup(web.Close)
	return func(body []byte) {
		response, err := web.Client().Post(web.URL, "application/json", bytes.NewReader(body))
		if err != nil {
			b.Fatal(err)
		}
		defer response.Body.Close()
		if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK {
			b.Fatal(response.Status, err)
		}
	}
}

// against reports how many times longer some work takes than a baseline, run in turns.
func against(b *testing.B, unit string, work, baseline func()) {
	var worked, based time.Duration
	for b.Loop() {
		start := time.Now()
		work()
		middle := time.Now()
		baseline()
		worked, based = worked+middle.Sub(start), based+time.Since(middle)
	}
	b.ReportMetric(float64(worked.Nanoseconds())/float64(b.N), "ns/op")
	b.ReportMetric(float64(worked)/float64(based), unit)
}

func BenchmarkLargeTrace(b *testing.B) {
	config := configWith(b, layers(22, 500))
	var finished benchedAnswer
	if err := json.Unmarshal(serve(New(config), lineage.Local, newPost(benchedTrace)).Data, &finished); err != nil || len(finished.Trace.Nodes) != 11_001 {
		b.Fatal(len(finished.Trace.Nodes), err)
	}
	for _, name := range []string{"quick", "plain"} {
		b.Run(name, func(b *testing.B) {
			config.PlainLists = name == "plain"
			post := overLoopback(b, New(config))
			against(b, "x-json", func() { post(benchedTrace) }, func() { mustJSON(&finished) })
		})
	}
}

func BenchmarkSmallTrace(b *testing.B) {
	a := New(configWith(b, layers(7, 7)))
	serve(a, lineage.Local, newPost(benchedTrace)).wantSuccess(b)
	post, typename := overLoopback(b, a), mustJSON(params{Query: "{ __typename }"})
	against(b, "x-typename", func() { post(benchedTrace) }, func() { post(typename) })
}
