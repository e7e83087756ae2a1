package exporter_test

import (
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"headwater/internal/exporter/dot"
	"headwater/internal/exporter/mermaid"
	"headwater/internal/lineage"
	"headwater/internal/trace"
)

// awkward has every style of node and link, and names that look like markup.
func awkward() *trace.Diagram {
	column := &lineage.Node{ID: "db://stg__orders/total", Name: "total", Class: &lineage.Class{Kind: lineage.Field, Type: "Column"}}
	step := &lineage.Node{ID: `etl://a"b\`, Name: "\"] --> x\n\\N <b>&lt;", Class: &lineage.Class{Kind: lineage.Process, Type: "`_Job_`"}}
	ghost := &lineage.Node{ID: "db://größe", Name: "1. $$größe$$ %%", Class: &lineage.Class{Kind: lineage.Dataset, Type: "Table", Virtual: true}}
	return &trace.Diagram{
		Seed: column, Revision: 7, IncompleteReasons: []trace.Reason{trace.HopLimitReached, trace.Access},
		Nodes: []trace.Node{{Asset: column, IsStart: true}, {Asset: step}, {Asset: ghost}},
		Links: []trace.Link{
			{Source: column, Target: step, To: 1},
			{Source: column, Target: ghost, To: 2, Kind: lineage.RowControl, HiddenCount: 2},
			{Source: step, Target: ghost, From: 1, To: 2, Kind: lineage.ColumnControl},
			{Source: ghost, Target: ghost, From: 2, To: 2, HiddenCount: 1},
		},
	}
}

func check(t *testing.T, write func(io.Writer, *trace.Diagram) error, want string) {
	var got strings.Builder
	if err := write(&got, awkward()); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestDOT(t *testing.T) {
	check(t, dot.Write, `// Headwater, revision 7
digraph lineage {
  rankdir=LR
  graph [fontname=Helvetica]
  node [fontname=Helvetica, shape=box]
  edge [fontname=Helvetica, fontsize=10]
  label="Incomplete: HOP_LIMIT, ACCESS"
  "db://stg__orders/total" [label="stg__orders.total\nColumn", tooltip="stg__orders.total", penwidth=3]
  "etl://a\"b\\" [label="\"] --> x\n\\N <b>&amp;lt;\n`+"`_Job_`"+`", tooltip="a\"b\\", shape=ellipse]
  "db://größe" [label="1. $$größe$$ %%\nTable", tooltip="größe", style=dashed]
  "db://stg__orders/total" -> "etl://a\"b\\"
  "db://stg__orders/total" -> "db://größe" [label="row control, 2 hidden", arrowhead=empty, style=dashed]
  "etl://a\"b\\" -> "db://größe" [label="column control", arrowhead=empty]
  "db://größe" -> "db://größe" [label="1 hidden", style=dashed]
}
`)
}

func TestMermaid(t *testing.T) {
	check(t, mermaid.Write, `flowchart LR
  %% Headwater, revision 7
  classDef start stroke-width:4px
  classDef virtual stroke-dasharray:4
  incomplete>"Incomplete#58; HOP_LIMIT, ACCESS"]
  n0["stg__orders.total<br>Column"]
  class n0 start
  n1(["#34;#93; #45;#45;#62; x #92;N #60;b#62;#38;lt#59;<br>#96;#95;Job#95;#96;"])
  n2["1#46; #36;#36;größe#36;#36; #37;#37;<br>Table"]
  class n2 virtual
  n0 --> n1
  n0 -.-o|"row control, 2 hidden"| n2
  n1 --o|"column control"| n2
  n2 -.->|"1 hidden"| n2
`)
}
