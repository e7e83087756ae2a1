package generate_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math"
	"strings"
	"testing"

	"headwater/internal/catalog"
	"headwater/internal/generate"
	"headwater/internal/lineage"
	"headwater/internal/store/embedded"
)

func facts(t *testing.T, size float64) *lineage.Facts {
	t.Helper()
	var f lineage.Facts
	if err := generate.Facts(&f, generate.Options{Size: size, Seed: 1}); err != nil {
		t.Fatal(err)
	}
	return &f
}

func onward(f *lineage.Facts) map[string][]string {
	targets := map[string][]string{}
	for _, flow := range f.Flows {
		if !flow.Superseded {
			targets[flow.Source] = append(targets[flow.Source], flow.Target)
		}
	}
	return targets
}

func hopsFrom(targets map[string][]string, seed string) map[string]int {
	hops := map[string]int{seed: 0}
	for queue := []string{seed}; len(queue) > 0; queue = queue[1:] {
		for _, next := range targets[queue[0]] {
			if _, ok := hops[next]; !ok {
				hops[next], queue = hops[queue[0]]+1, append(queue, next)
			}
		}
	}
	return hops
}

func TestTheEstateHasItsStatedShape(t *testing.T) {
	const size, cycle = 0.04, 600
	f := facts(t, size)
	targets := onward(f)
	for name, c := range map[string]struct{ got, atSizeOne int }{
		"assets":             {len(f.Assets) - cycle, 1_000_000},
		"flows":              {len(f.Flows) - cycle, 2_200_000},
		"the hub's children": {len(targets[generate.Hub]), 56_000},
		"the hub's reach":    {len(hopsFrom(targets, generate.Hub)) - cycle, 600_000},
	} {
		if want := size * float64(c.atSizeOne); math.Abs(float64(c.got)/want-1) > 0.03 {
			t.Errorf("%s: got %d, want about %.0f", name, c.got, want)
		}
	}
	if got := len(hopsFrom(targets, "snowflake://acme/shared/closing/carry_forward_300")); got != cycle {
		t.Errorf("the cycle has %d tables", got)
	}
}

func TestATraceIsTheSameInALargerEstate(t *testing.T) {
	small := facts(t, 0.02)
	seed := onward(small)[generate.Hub][0]
	want := hopsFrom(onward(small), seed)
	if got := hopsFrom(onward(facts(t, 0.04)), seed); len(want) < 5000 || !maps.Equal(got, want) {
		t.Errorf("%s reaches %d tables, and %d in the larger estate", seed, len(want), len(got))
	}
}

func TestTheSeedAloneDecidesTheBytes(t *testing.T) {
	for name, write := range map[string]func(io.Writer, generate.Options) error{"native": generate.Native, "events": generate.OpenLineage} {
		var out [3]bytes.Buffer
		for i, seed := range []uint64{7, 7, 8} {
			if err := write(&out[i], generate.Options{Size: 0.0001, Seed: seed}); err != nil {
				t.Fatal(err)
			}
		}
		if out[0].String() != out[1].String() || out[0].String() == out[2].String() {
			t.Errorf("%s: one seed must give one estate, and another seed another", name)
		}
		for line := range strings.Lines(out[0].String()) {
			if !json.Valid([]byte(line)) {
				t.Fatalf("%s: not JSON: %s", name, line)
			}
		}
	}
}

func TestTheEstateImportsCleanly(t *testing.T) {
	store, err := embedded.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	batch := catalog.NewBatch()
	facts(t, 0.002).Replay(lineage.Pos{}, batch)
	report, err := catalog.New(store).Import(lineage.WithCaller(t.Context(), lineage.Local), catalog.Import{Source: "estate"}, batch)
	if err != nil {
		t.Fatal(err)
	}
	if report.AssetsAdded < 2000 || report.VirtualAssets > 0 || len(report.Warnings) > 0 {
		t.Errorf("got %d assets, %d virtual, and warnings %v", report.AssetsAdded, report.VirtualAssets, report.Warnings)
	}
}

func TestABadSizeIsRefused(t *testing.T) {
	for _, size := range []float64{0, -1, math.NaN(), math.Inf(1), generate.MaxSize + 1} {
		if err := generate.Native(io.Discard, generate.Options{Size: size}); lineage.CodeOf(err) != lineage.BadUserInput {
			t.Errorf("size %v: got %v", size, err)
		}
	}
}

func TestAClosedOutputEndsEvenTheLargestRun(t *testing.T) {
	r, w := io.Pipe()
	r.Close()
	for _, write := range []func(io.Writer, generate.Options) error{generate.Native, generate.OpenLineage} {
		if err := write(w, generate.Options{Size: generate.MaxSize}); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("got %v", err)
		}
	}
}
