package native_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"headwater/internal/exporter/native"
	"headwater/internal/lineage"
)

func TestLinesLeaveOutWhatIsEmpty(t *testing.T) {
	var out strings.Builder
	w := native.NewWriter(&out)
	facts := lineage.Facts{
		Resources: []lineage.Resource{{Name: "db"}},
		Assets:    []lineage.Asset{{ID: "db://t", Kind: lineage.Dataset, Traits: lineage.Temporary, Details: lineage.Details{Description: "a\n\"b\" <é>"}}},
		Contexts:  []lineage.Context{{ID: "r", Process: "etl://j"}},
		Flows:     []lineage.Flow{{Source: "db://s", Target: "db://t"}},
		Stitches:  []lineage.Stitch{{Alias: "#c#", Target: "db"}},
	}
	facts.Replay(lineage.Pos{}, w)
	want := `{"resource":{"name":"db"}}
{"asset":{"id":"db://t","kind":"DATASET","traits":["TEMPORARY"],"description":"a\n\"b\" <é>"}}
{"context":{"id":"r","process":"etl://j"}}
{"flow":{"source":"db://s","target":"db://t"}}
{"stitch":{"alias":"#c#","target":"db"}}
`
	if err := w.Flush(); err != nil || out.String() != want {
		t.Errorf("wrote %s, %v", out.String(), err)
	}
}

func TestFlushReportsAFailedWrite(t *testing.T) {
	reader, writer := io.Pipe()
	reader.Close()
	w := native.NewWriter(writer)
	w.Flow(lineage.Pos{}, lineage.Flow{Source: strings.Repeat("x", 1<<20)})
	if err := w.Flush(); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
