package svg

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"flag"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"headwater/internal/lineage"
	"headwater/internal/trace"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "8") // the command line may still choose another
	os.Exit(m.Run())
}

// sketch builds a diagram by hand.
type sketch struct {
	trace.Diagram
	facts
	keys lineage.Key
}

func newSketch() *sketch { return &sketch{facts: newFacts()} }

func (s *sketch) asset(kind lineage.Kind, id string) *lineage.Node {
	s.keys++
	resource, _, _ := strings.Cut(id, lineage.RootMark)
	asset := &lineage.Node{Key: s.keys, ID: id, Name: lineage.DefaultName(id),
		Class: &lineage.Class{Kind: kind, Type: kind.DefaultType(), Resource: resource}}
	if s.Seed == nil {
		s.Seed = asset
	}
	return asset
}

func (s *sketch) show(asset *lineage.Node) int32 {
	s.Nodes = append(s.Nodes, trace.Node{Asset: asset, IsStart: len(s.Nodes) == 0})
	return int32(len(s.Nodes) - 1)
}

func (s *sketch) table(id string) int32 { return s.show(s.asset(lineage.Dataset, id)) }

func (s *sketch) fields(table string, names ...string) (places []int32) {
	owner := s.asset(lineage.Dataset, table)
	s.owners[owner.Key] = owner
	for _, name := range names {
		field := s.asset(lineage.Field, lineage.ID(table, name))
		field.Parent, field.Owner = owner.Key, owner.Key
		places = append(places, s.show(field))
	}
	return places
}

func (s *sketch) link(from, to int32, kind lineage.FlowKind, hidden int32) {
	s.Links = append(s.Links, trace.Link{Source: s.Nodes[from].Asset, Target: s.Nodes[to].Asset, From: from, To: to, Kind: kind, HiddenCount: hidden})
}

// element is a parsed piece of a picture.
type element struct {
	name     string
	attrs    map[string]string
	text     string
	children []*element
}

func (s *sketch) picture(t rapid.TB, o Options) *element {
	var out bytes.Buffer
	if err := draw(context.Background(), &out, &s.Diagram, s.facts, o); err != nil {
		t.Fatal(err)
	}
	open := []*element{{}}
	for decoder := xml.NewDecoder(&out); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return open[0].children[0]
		} else if err != nil {
			t.Fatal(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			e := &element{name: token.Name.Local, attrs: map[string]string{}}
			for _, attr := range token.Attr {
				e.attrs[attr.Name.Local] = attr.Value
			}
			open[len(open)-1].children = append(open[len(open)-1].children, e)
			open = append(open, e)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			for _, e := range open {
				e.text += string(token)
			}
		}
	}
}

// all finds the elements under e that have a class, or all of them for "".
func (e *element) all(class string) (found []*element) {
	for _, child := range e.children {
		if class == "" || slices.Contains(strings.Fields(child.attrs["class"]), class) {
			found = append(found, child)
		}
		found = append(found, child.all(class)...)
	}
	return found
}

// list joins an attribute, or for "" the text, of the elements that have a class.
func (e *element) list(class, attr string) string {
	var values []string
	for _, found := range e.all(class) {
		if attr == "" {
			values = append(values, found.text)
		} else {
			values = append(values, found.attrs[attr])
		}
	}
	return strings.Join(values, "|")
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func TestCardsSayWhatTheirAssetsAre(t *testing.T) {
	s := newSketch()
	orders, feed, report := s.table("dw://shop/public/orders"), s.table("s3://feed"), s.table("bi://sales")
	s.Nodes[feed].Asset.Virtual = true
	s.Nodes[feed].HasMoreLineage = true
	s.Nodes[report].HasMoreImpact = true
	s.hasLogic[s.Nodes[orders].Asset.Key] = true
	s.terms[s.Nodes[orders].Asset.Key] = []string{"Order", "Revenue"}
	s.link(feed, orders, lineage.Value, 0)
	s.link(orders, report, lineage.Value, 0)

	picture := s.picture(t, Options{})
	expect(t, "names", picture.list("hw-name", ""), "orders|feed|sales")
	expect(t, "types", picture.list("hw-type", ""), "Table in shop.public|Table (virtual)|Table")
	expect(t, "resources", picture.list("hw-resource", ""), "dw|s3|bi")
	expect(t, "seed", picture.list("hw-seed", "data-asset"), "dw://shop/public/orders")
	expect(t, "virtual", picture.list("hw-virtual", "data-asset"), "s3://feed")
	expect(t, "marks", picture.list("hw-mark", "data-mark"), "logic|more-lineage|more-impact")
	expect(t, "extras not asked for", picture.list("hw-terms", "")+picture.list("hw-legend", "")+picture.list("hw-note", ""), "")

	expect(t, "terms", s.picture(t, Options{BusinessTerms: true}).list("hw-terms", ""), "Order, Revenue")
	expect(t, "compact types", s.picture(t, Options{Compact: true}).list("hw-type", ""), "")
	if legend := s.picture(t, Options{Legend: true}).list("hw-label", ""); !strings.Contains(legend, "Row control") || !strings.HasSuffix(legend, "|bi|dw|s3") {
		t.Errorf("the legend is %q", legend)
	}
}

func TestCardsOfOneNameAlwaysShowTheirPlaces(t *testing.T) {
	s, long := newSketch(), strings.Repeat("x", 40)
	s.table("dw://" + long + "/orders")
	s.table("dw://" + long + "/refunds")
	s.table("dw://raw/orders")
	expect(t, "full", s.picture(t, Options{}).list("hw-type", ""), "Table in "+long+"|Table|Table in raw")
	expect(t, "compact", s.picture(t, Options{Compact: true}).list("hw-type", ""), "Table in "+long+"|Table in raw")
}

func TestAResourceKeepsItsColourFromPictureToPicture(t *testing.T) {
	resources := []string{"bi", "crm", "etl", "lake", "shop", "warehouse"}
	together := newSketch()
	var alone []string
	for _, resource := range resources {
		together.table(resource + "://t")
		s := newSketch()
		s.resources = resources
		s.table(resource + "://t")
		alone = append(alone, s.picture(t, Options{}).list("hw-tile", "fill"))
	}
	expect(t, "colours", together.picture(t, Options{}).list("hw-tile", "fill"), strings.Join(alone, "|"))
	if slices.Sort(alone); len(slices.Compact(alone)) != len(resources) {
		t.Errorf("resources share colours: %v", alone)
	}
}

func TestFieldsAreRowsJoinedRowToRow(t *testing.T) {
	s := newSketch()
	from, to := s.fields("dw://a", "c10", "c2", "b"), s.fields("dw://b", "x")
	s.link(from[0], to[0], lineage.Value, 0)
	picture := s.picture(t, Options{})
	expect(t, "cards", picture.list("hw-card", "data-asset"), "dw://a|dw://b")
	expect(t, "rows", picture.all("hw-card")[0].list("hw-row", "data-asset"), "dw://a/b|dw://a/c2|dw://a/c10")
	expect(t, "start", picture.list("hw-start", "data-asset"), "dw://a/c10")
	// The head is 63 high and a row 23, so the third row's middle is at 121.
	expect(t, "bands", picture.all("hw-card")[0].list("hw-band", "y"), "63|86|109")
	expect(t, "line", picture.list("hw-line", "d"), "M131 121H182")
}

func TestEachSortOfLinkLooksDifferent(t *testing.T) {
	s := newSketch()
	a, b := s.table("dw://a"), s.table("dw://b")
	for _, kind := range []lineage.FlowKind{lineage.Value, lineage.ColumnControl, lineage.RowControl} {
		s.link(a, b, kind, 0)
		s.link(b, a, kind, 2)
	}
	picture := s.picture(t, Options{})
	for _, attr := range []string{"stroke-dasharray", "d"} {
		values := strings.Split(picture.list("hw-line", attr), "|")
		if slices.Sort(values); len(slices.Compact(values)) != 6 {
			t.Errorf("lines share a %s: %v", attr, values)
		}
	}
	expect(t, "kinds", picture.list("hw-indirect", "data-kind"), "VALUE|COLUMN_CONTROL|ROW_CONTROL")
	expect(t, "pluses", picture.list("hw-plus", "data-source"), "dw://b|dw://b|dw://b")
}

func TestAPictureSaysWhenItIsNotWhole(t *testing.T) {
	s := newSketch()
	s.asset(lineage.Container, "dw://shop")
	expect(t, "empty", s.picture(t, Options{}).list("hw-note", ""), "No flows to show for shop.")
	s.table("dw://shop/a")
	s.IncompleteReasons = []trace.Reason{trace.NodeLimitReached, trace.Access}
	expect(t, "cut", s.picture(t, Options{}).list("hw-note", ""),
		"Not the whole answer: there are more assets than the limit; some assets are hidden by access rights.")
}

func TestNamesStayWholeTextAndNeverBecomeMarkup(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"orders", "_", " ", "?", "%s", `"`, "'", "<script>", "&amp;", "]]>", "\n", "顧客", "طلبات", "ग्राहक", "e\u0301", "👩‍🔬"})
	allowed := []string{"title", "rect", "g", "path", "text", "tspan", "circle"}
	rapid.Check(t, func(t *rapid.T) {
		name := strings.Join(rapid.SliceOfN(pieces, 1, 80).Draw(t, "name"), "")
		s := newSketch()
		id := lineage.ID("dw", name)
		self := s.table(id)
		s.link(self, self, lineage.Value, 1)
		picture := s.picture(t, Options{Compact: rapid.Bool().Draw(t, "compact"), Legend: true})
		if picture.list("hw-name", "") != name || picture.list("hw-card", "data-asset") != id || picture.list("hw-link", "data-target") != id {
			t.Fatalf("the name became %q", picture.list("hw-name", ""))
		}
		for _, e := range picture.all("") {
			if !slices.Contains(allowed, e.name) || e.attrs["style"]+e.attrs["id"] != "" {
				t.Fatalf("found <%s %v>", e.name, e.attrs)
			}
			if e.name == "tspan" && strings.IndexAny(e.text, "\u0301\u200d🔬") == 0 {
				t.Fatalf("a line starts inside a character: %q", e.text)
			}
		}
	})
}

func TestCharactersThatXMLForbidsAreReplaced(t *testing.T) {
	s := newSketch()
	s.table("dw://a\x01b")
	expect(t, "name", s.picture(t, Options{}).list("hw-name", ""), "a\uFFFDb")
}

func TestTooManyLinksAreRefusedBeforeAnyRead(t *testing.T) {
	err := Write(context.Background(), io.Discard, nil, &trace.Diagram{Links: make([]trace.Link, maxLinks+1)}, Options{})
	if lineage.CodeOf(err) != lineage.LimitExceeded || !strings.Contains(err.Error(), "limit of 200000") {
		t.Errorf("got %v", err)
	}
}

func TestALateLayoutIsStoppedAndWritesNothing(t *testing.T) {
	s := newSketch()
	s.table("dw://a")
	ctx, cancel := context.WithDeadline(context.Background(), time.Unix(0, 0))
	defer cancel()
	var out bytes.Buffer
	err := draw(ctx, &out, &s.Diagram, s.facts, Options{})
	if lineage.CodeOf(err) != lineage.Timeout || !strings.Contains(err.Error(), "took too long and was stopped") || out.Len() > 0 {
		t.Errorf("got %v and %d bytes", err, out.Len())
	}
}
