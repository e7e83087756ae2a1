package cli

import (
	"flag"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/transform"
	"pgregory.net/rapid"

	"headwater/internal/lineage"
)

func fixSeed(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
}

func TestEveryLimitHasAFlag(t *testing.T) {
	var limits lineage.Limits
	for _, limit := range limitFlags(&limits) {
		if limit.value.Set("7") != nil && limit.value.Set("7s") != nil {
			t.Errorf("--%s takes no 7", limit.name)
		}
	}
	for field, value := range reflect.ValueOf(limits).Fields() {
		if value.IsZero() {
			t.Errorf("no flag sets %s", field.Name)
		}
	}
}

func TestATreeDrawsEveryLinkOnce(t *testing.T) {
	fixSeed(t)
	rapid.Check(t, func(t *rapid.T) {
		var answer traceAnswer
		nodes, hops := rapid.IntRange(1, 40).Draw(t, "nodes"), 1
		for i := range nodes {
			name := fmt.Sprint("n", i)
			answer.Nodes = append(answer.Nodes, traceNode{Asset: asset{ID: name, QualifiedName: name}, IsStart: i == 0, ImpactHops: &hops})
			for _, step := range rapid.SliceOfNDistinct(rapid.SampledFrom([]int{1, 1, 1, 1, 0, 2, 39}), 0, 3, rapid.ID).Draw(t, "steps") {
				answer.Links = append(answer.Links, traceLink{Source: name, Target: fmt.Sprint("n", (i+step)%nodes), Kind: "VALUE"})
			}
		}
		var out strings.Builder
		writeTrees(&out, &answer, "IMPACT")
		if drawn := strings.Count(out.String(), "─ "); drawn != len(answer.Links) {
			t.Fatalf("%d of %d links in\n%s", drawn, len(answer.Links), &out)
		}
		for _, node := range answer.Nodes {
			if !strings.Contains(out.String(), node.Asset.ID+" (") {
				t.Fatalf("no %s in\n%s", node.Asset.ID, &out)
			}
		}
	})
}

func FuzzNoControlCharacterReachesTheScreen(f *testing.F) {
	for _, seed := range []string{"a\x1b[2Jb", "\u009b1m", "\xc2", "\x9b", "a\u202eb", "a\r\nb", "表"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		var screen strings.Builder
		w := transform.NewWriter(&screen, screenSafe())
		for i := range len(name) {
			_, _ = io.WriteString(w, name[i:i+1]) // a Builder takes every write
		}
		w.Close()
		for _, shown := range []string{clean(name), strings.NewReplacer("\n", "", "\t", "").Replace(screen.String())} {
			if strings.ContainsFunc(shown, unsafe) || strings.ToValidUTF8(shown, "") != shown {
				t.Errorf("%q is shown as %q", name, shown)
			}
		}
	})
}

func FuzzValuesReadBackAsShown(f *testing.F) {
	for _, seed := range []string{"64MiB", "500 mb", "0", "9999999999TB", "90d", "1h30m", "-1s", "65535d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if bytes, err := parseSize[int64](text); err == nil {
			if again, _ := parseSize[int64](showSize(bytes)); bytes < 1 || again != bytes {
				t.Errorf("%q is %d, then %d", text, bytes, again)
			}
		}
		if span, err := parseDuration(text); err == nil {
			if again, _ := parseDuration(showDuration(span)); span < 0 || again != span {
				t.Errorf("%q is %s, then %s", text, span, again)
			}
		}
	})
}
