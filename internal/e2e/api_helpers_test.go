package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/google/go-cmp/cmp"
)

// The assets of testdata/api/shop.jsonl that tests name most. All that lies in
// its resource "classified" has that word in it.
const (
	shopOrders  = "crm://sales/orders"
	shopRevenue = "dw://mart/revenue"
	shopBoard   = "bi://boards/sales"
	shopFormula = "dw://mart/=1+1"
	shopSecret  = "classified://classified_hr/salaries"
)

var shopOpenResources = []string{"crm", "dw", "etl", "bi"}

func (h *harness) loadShop() {
	h.t.Helper()
	content, err := os.ReadFile("testdata/api/shop.jsonl")
	if err != nil {
		h.t.Fatal(err)
	}
	h.load("shop", string(content))
}

// loadFan states a table with a flow to each of n others, whose ids it gives in order.
func (h *harness) loadFan(source, hub string, n int) []string {
	h.t.Helper()
	var lines strings.Builder
	ids := make([]string, n)
	fmt.Fprintf(&lines, `{"asset": {"id": %q, "kind": "DATASET"}}`+"\n", hub)
	for i := range ids {
		ids[i] = fmt.Sprintf("db://%s/t%05d", source, i)
		fmt.Fprintf(&lines, `{"asset": {"id": %[1]q, "kind": "DATASET"}}`+"\n"+`{"flow": {"source": %[2]q, "target": %[1]q}}`+"\n", ids[i], hub)
	}
	h.load(source, lines.String())
	return ids
}

// pluck runs a query that has to succeed, and gives the values at a dotted path, through lists.
func (h *harness) pluck(path, query string, variables vars) []string {
	h.t.Helper()
	var data any
	h.must(query, variables, &data)
	return valuesAt(data, path)
}

func valuesAt(data any, path string) (values []string) {
	switch v := data.(type) {
	case []any:
		for _, item := range v {
			values = append(values, valuesAt(item, path)...)
		}
		return values
	case map[string]any:
		key, rest, _ := strings.Cut(path, ".")
		return valuesAt(v[key], rest)
	}
	return []string{fmt.Sprint(data)}
}

// pluckOne is pluck for a path with no list on it.
func (h *harness) pluckOne(path, query string, variables vars) string {
	h.t.Helper()
	values := h.pluck(path, query, variables)
	if len(values) != 1 {
		h.t.Fatalf("%s has %q at %s, want one value", query, values, path)
	}
	return values[0]
}

// answers checks the data that a query gives against some JSON.
func (h *harness) answers(query string, variables vars, want string) {
	h.t.Helper()
	var got, wanted any
	h.must(query, variables, &got)
	if err := json.Unmarshal([]byte(want), &wanted); err != nil {
		h.t.Fatal(err)
	}
	h.agree(query, got, wanted)
}

func (h *harness) agree(what string, got, want any) {
	h.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		h.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// fails checks that a query's first error has a code, and holds a text.
func (h *harness) fails(code, text, query string, variables vars) *reply {
	h.t.Helper()
	r := h.query(query, variables)
	if r.code() != code || !strings.Contains(r.Errors[0].Message, text) {
		h.t.Errorf("%.300s\nwith %.300v\ngave %.600s\nwant %s with %q", query, variables, r.Body, code, text)
	}
	return r
}
