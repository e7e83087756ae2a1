package codec

import (
	"encoding/binary"
	"strings"

	"headwater/internal/lineage"
	"headwater/internal/pack"
)

// What a node's body holds beyond its fixed fields.
const (
	hasDigest uint8 = 1 << iota
	hasNames
	// nameEndsID: the name is stored as its length, being the end of the id.
	nameEndsID
)

// AppendNode appends a node's body: all but its key and id, which never change
// and which a store keeps once. A body is never empty.
func AppendNode(buf []byte, n *lineage.Node) []byte {
	var flags uint8
	if n.Digest != 0 {
		flags |= hasDigest
	}
	if n.Names != nil {
		flags |= hasNames
	}
	if strings.HasSuffix(n.ID, n.Name) {
		flags |= nameEndsID
	}
	buf = append(buf, uint8(n.Kind), flags)
	buf = pack.Uint(pack.Uint(buf, n.Parent), n.Owner)
	if flags&nameEndsID != 0 {
		buf = pack.Uint(buf, len(n.Name))
	} else {
		buf = pack.String(buf, n.Name)
	}
	if flags&hasDigest != 0 {
		buf = pack.String(buf, binary.BigEndian.AppendUint64(make([]byte, 0, 8), n.Digest))
	}
	if flags&hasNames != 0 {
		buf = pack.Strings(pack.String(buf, n.Names.Qualified), n.Names.Others)
	}
	return appendClass(buf, n.Class)
}

// KindOf reads the kind from a node's body without decoding the rest.
func KindOf(body []byte) lineage.Kind {
	if len(body) == 0 {
		return 0
	}
	return lineage.Kind(body[0])
}

// Decoder decodes nodes and deltas. It is for one goroutine; its zero value is
// ready. Nothing that it gives refers to the bytes that it read.
type Decoder struct {
	// Neighbouring nodes mostly share a class, which then needs no look-up.
	last *internedClass
}

// Node decodes a body into n. Most nodes cost no allocation: the name is part
// of the id, and the class is shared.
func (d *Decoder) Node(n *lineage.Node, key lineage.Key, id string, body []byte) error {
	if len(body) < 2 {
		return pack.ErrCorrupt
	}
	flags, r := body[1], pack.NewReader(body[2:])
	*n = lineage.Node{Key: key, ID: id, Parent: lineage.Key(r.Uint()), Owner: lineage.Key(r.Uint())}
	if flags&nameEndsID == 0 {
		n.Name = r.Text()
	} else if size := r.Uint(); size <= uint64(len(id)) {
		n.Name = id[len(id)-int(size):]
	} else {
		r.Fail()
	}
	if flags&hasDigest != 0 {
		digest := r.Bytes()
		if len(digest) != 8 {
			return pack.ErrCorrupt
		}
		n.Digest = binary.BigEndian.Uint64(digest)
	}
	if flags&hasNames != 0 {
		n.Names = &lineage.Names{Qualified: r.Text(), Others: r.Strings()}
	}
	if d.last == nil || d.last.encoded != string(r.Rest()) {
		class, err := classes.intern(r.Rest())
		if err != nil {
			return err
		}
		d.last = class
	}
	n.Class = &d.last.Class
	return r.Err()
}

// NodeAt decodes into n the version that is live at rev, and reports whether there is one.
func (d *Decoder) NodeAt(n *lineage.Node, key lineage.Key, id string, vs Versions, rev lineage.Revision) (bool, error) {
	v, live, err := vs.At(rev)
	if !live {
		return false, err
	}
	return true, d.Node(n, key, id, v.Body)
}
