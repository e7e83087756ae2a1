// Package codec is the binary form of nodes, their versions and deltas. Both
// stores and the backup file keep these bytes, so the form must not change.
package codec

import (
	"headwater/internal/lineage"
	"headwater/internal/pack"
)

// Version is a body that lives from revision Born up to but not including
// Ended. An Ended of 0 means that it has not ended.
type Version struct {
	Born, Ended lineage.Revision
	Body        []byte
}

// LiveAt reports whether the version is part of a revision.
func (v Version) LiveAt(rev lineage.Revision) bool {
	return v.Born <= rev && (v.Ended == 0 || rev < v.Ended)
}

// Versions is the encoded history of one thing, newest first, so that a read
// of the head does not pay for the past. Nil is the empty history. Its methods
// never change it in place.
type Versions []byte

// Append adds a version that is older than those already there.
func (vs Versions) Append(v Version) Versions {
	return pack.String(pack.Uint(pack.Uint([]byte(vs), v.Born), v.Ended), v.Body)
}

// Cut splits the newest version from the rest of a history that is not empty.
func (vs Versions) Cut() (Version, Versions, error) {
	r := pack.NewReader(vs)
	v := Version{Born: lineage.Revision(r.Uint()), Ended: lineage.Revision(r.Uint()), Body: r.Bytes()}
	return v, r.Rest(), r.Err()
}

// At gives the version that is live at a revision, if any. Its body is not copied.
func (vs Versions) At(rev lineage.Revision) (v Version, live bool, err error) {
	for len(vs) > 0 {
		if v, vs, err = vs.Cut(); err != nil {
			return Version{}, false, err
		}
		if v.Born <= rev {
			return v, v.LiveAt(rev), nil
		}
	}
	return Version{}, false, nil
}

// Put ends the live version at rev and starts body there; an empty body starts
// nothing. It first undoes anything from rev on, so a retry does no harm.
func (vs Versions) Put(rev lineage.Revision, body []byte) (Versions, error) {
	out := make(Versions, 0, len(vs)+len(body)+16)
	if len(body) > 0 {
		out = out.Append(Version{Born: rev, Body: body})
	}
	return vs.rewrite(out, func(v *Version) bool {
		if v.Ended == 0 || v.Ended > rev {
			v.Ended = rev
		}
		return v.Born < rev
	})
}

// Undo gives the history as it was when head was published.
func (vs Versions) Undo(head lineage.Revision) (Versions, error) {
	return vs.rewrite(nil, func(v *Version) bool {
		if v.Ended > head {
			v.Ended = 0
		}
		return v.Born <= head
	})
}

// Prune drops the versions that only revisions before oldest could see.
func (vs Versions) Prune(oldest lineage.Revision) (Versions, error) {
	return vs.rewrite(nil, func(v *Version) bool { return v.Ended == 0 || v.Ended > oldest })
}

// rewrite appends to out the versions that keep accepts, as keep leaves them.
func (vs Versions) rewrite(out Versions, keep func(*Version) bool) (Versions, error) {
	for len(vs) > 0 {
		v, rest, err := vs.Cut()
		if err != nil {
			return nil, err
		}
		if keep(&v) {
			out = out.Append(v)
		}
		vs = rest
	}
	return out, nil
}
