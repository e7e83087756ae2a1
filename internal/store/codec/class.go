package codec

import (
	"hash/maphash"
	"sync/atomic"

	"headwater/internal/lineage"
	"headwater/internal/pack"
)

func appendClass(buf []byte, c *lineage.Class) []byte {
	buf = pack.Bool(pack.Uint(buf, c.Kind), c.Virtual)
	buf = pack.Uint(pack.Uint(buf, c.Traits), c.Inherited)
	buf = pack.Uint(pack.Uint(buf, c.Marks), c.Basis)
	return pack.String(pack.String(pack.String(buf, c.Type), c.Resource), c.AncestorTypes)
}

func readClass(encoded []byte) (lineage.Class, error) {
	r := pack.NewReader(encoded)
	kind := r.Uint()
	c := lineage.Class{
		Kind: lineage.Kind(kind), Virtual: r.Bool(),
		Traits: lineage.Traits(r.Uint()), Inherited: lineage.Traits(r.Uint()),
		Marks: lineage.Marks(r.Uint()), Basis: uint8(r.Uint()),
		Type: r.Text(), Resource: r.Text(), AncestorTypes: r.Text(),
	}
	if r.More() || kind > uint64(lineage.Port) {
		r.Fail()
	}
	return c, r.Err()
}

type internedClass struct {
	lineage.Class
	encoded string
}

const (
	internerSlots = 1 << 14
	internerWays  = 4
)

// interner shares classes among all decoders. It is a table of fixed size with
// no locks: where all the slots for a class are taken, it replaces another,
// which costs that one an allocation later and nothing else.
type interner struct {
	seed  maphash.Seed
	slots [internerSlots]atomic.Pointer[internedClass]
}

var classes = interner{seed: maphash.MakeSeed()}

func (in *interner) intern(encoded []byte) (*internedClass, error) {
	hash := maphash.Bytes(in.seed, encoded)
	slot := &in.slots[hash%internerSlots]
	for way := range uint64(internerWays) {
		candidate := &in.slots[(hash+way)%internerSlots]
		known := candidate.Load()
		if known == nil {
			slot = candidate
			break
		}
		if known.encoded == string(encoded) {
			return known, nil
		}
	}
	class, err := readClass(encoded)
	if err != nil {
		return nil, err
	}
	made := &internedClass{class, string(encoded)}
	slot.Store(made)
	return made, nil
}
