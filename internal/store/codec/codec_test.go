package codec_test

import (
	"encoding/hex"
	"fmt"
	"math"
	"reflect"
	"testing"

	"headwater/internal/lineage"
	"headwater/internal/store/codec"
)

var sample = lineage.Delta{
	Registered: []lineage.Registration{{Key: 300, ID: "db://t"}},
	Nodes: []lineage.Node{
		{Key: 300, ID: "db://t", Name: "t", Class: &lineage.Class{Kind: lineage.Dataset, Type: "Table", Resource: "db"}},
		{
			Key: 2, Parent: 300, Owner: 300, ID: "db://t/c", Name: "é", Digest: math.MaxUint64 - 1,
			Names: &lineage.Names{Qualified: "q", Others: []string{"o"}},
			Class: &lineage.Class{
				Kind: lineage.Field, Virtual: true, Traits: lineage.Constant, Inherited: lineage.Temporary,
				AncestorTypes: "table\x00", Marks: lineage.HasOwners, Basis: 200,
			},
		},
	},
	RemovedNodes:   []lineage.Key{7},
	Edges:          []lineage.Edge{{Source: 1, Target: 2, Via: 3, Type: lineage.Owns, Kind: lineage.RowControl, Bare: true, Superseded: true, Call: math.MaxInt64}},
	RemovedEdges:   []lineage.Edge{{Source: 4, Target: 5, Type: lineage.TableFlow}},
	Records:        []lineage.Record{{Key: "r", Value: []byte{0}}},
	RemovedRecords: []string{"gone"},
}

// Stores and backups hold these bytes. A change here is a change of format.
const sampleBytes = "01ac020664623a2f2f7402ac020664623a2f2f74150204000001020000000000055461626c6502646200020864623a2f2f742f63270303ac02ac0202c3a908fffffffffffffffe017101016f0301100104c8010000067461626c65000107010102f40303ffffffffffffffff7f0104050101017201000104676f6e65"

func TestDeltaKeepsItsForm(t *testing.T) {
	data := codec.AppendDelta(nil, &sample)
	if got := hex.EncodeToString(data); got != sampleBytes {
		t.Errorf("encoded as %s", got)
	}
	var d codec.Decoder
	if got, err := d.Delta(data); err != nil || !reflect.DeepEqual(got, sample) {
		t.Errorf("decoded as %+v, %v", got, err)
	}
	for size := range len(data) {
		if _, err := d.Delta(data[:size]); err == nil {
			t.Errorf("the first %d bytes were taken for a delta", size)
		}
	}
}

func TestPlainNodeSharesItsClassAndAllocatesNothing(t *testing.T) {
	plain := &sample.Nodes[0]
	body := codec.AppendNode(nil, plain)
	var first, next lineage.Node
	decode := func(n *lineage.Node) {
		if err := new(codec.Decoder).Node(n, plain.Key, plain.ID, body); err != nil {
			t.Fatal(err)
		}
	}
	decode(&first)
	if allocations := testing.AllocsPerRun(10, func() { decode(&next) }); allocations != 0 || first.Class != next.Class {
		t.Fatalf("%v allocations, classes %p and %p", allocations, first.Class, next.Class)
	}
}

func TestMoreClassesThanAreKeptStillDecode(t *testing.T) {
	var d codec.Decoder
	for i := range 40_000 {
		want := lineage.Node{Class: &lineage.Class{Type: fmt.Sprint(i % 30_000)}}
		var got lineage.Node
		if err := d.Node(&got, 0, "", codec.AppendNode(nil, &want)); err != nil || *got.Class != *want.Class {
			t.Fatalf("got %+v, %v", got.Class, err)
		}
	}
}

func TestVersions(t *testing.T) {
	expect := func(what, want string) func(codec.Versions, error) codec.Versions {
		return func(vs codec.Versions, err error) codec.Versions {
			got := ""
			for rev := range lineage.Revision(8) {
				if v, live, _ := vs.At(rev); live {
					got += string(v.Body)
				} else {
					got += "-"
				}
			}
			if err != nil || got != want {
				t.Fatalf("%s: revisions 0 to 7 read %s, want %s (%v)", what, got, want, err)
			}
			return vs
		}
	}
	vs := expect("put", "-aaaaaaa")(codec.Versions(nil).Put(1, []byte("a")))
	vs = expect("replace", "-aabbbbb")(vs.Put(3, []byte("b")))
	vs = expect("retry", "-aaccccc")(vs.Put(3, []byte("c")))
	vs = expect("remove", "-aac----")(vs.Put(4, nil))
	vs = expect("revive", "-aac--dd")(vs.Put(6, []byte("d")))
	expect("undo the revival", "-aac----")(vs.Undo(5))
	expect("undo the removal", "-aaccccc")(vs.Undo(3))
	expect("prune", "---c--dd")(vs.Prune(3))
}

func FuzzDelta(f *testing.F) {
	f.Add(codec.AppendDelta(nil, &sample))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _, _ = codec.Versions(data).At(0)
		var d codec.Decoder
		first, err := d.Delta(data)
		if err != nil {
			return
		}
		if again, err := d.Delta(codec.AppendDelta(nil, &first)); err != nil || !reflect.DeepEqual(first, again) {
			t.Fatalf("%+v came back as %+v, %v", first, again, err)
		}
	})
}
