package embedded

import (
	"context"

	bolt "go.etcd.io/bbolt"

	"headwater/internal/lineage"
	"headwater/internal/pack"
)

// txn is a bbolt transaction that remembers its first error. Work may go on
// after one, but long loops ask ok, and nothing is then committed or returned.
type txn struct {
	status
	ctx   context.Context
	tx    *bolt.Tx
	err   error
	steps uint
}

func newTxn(ctx context.Context, tx *bolt.Tx) *txn {
	t := &txn{ctx: ctx, tx: tx}
	r := pack.NewReader(t.bucket(metaBucket).Get(statusKey))
	t.status = status{head: readRevision(&r), oldest: readRevision(&r), lastEnded: readRevision(&r)}
	t.fail(r.Err())
	return t
}

func (t *txn) bucket(spec bucketSpec) *bolt.Bucket {
	b := t.tx.Bucket(spec.name)
	b.FillPercent = spec.fill
	return b
}

func (t *txn) fail(err error) {
	if err != nil && t.err == nil {
		t.err = err
	}
}

// ok reports whether to go on, and now and then looks at the context.
func (t *txn) ok() bool {
	if t.steps++; t.steps%1024 == 0 {
		t.fail(t.ctx.Err())
	}
	return t.err == nil
}

// put stores a value, which must not be changed while the transaction lasts.
func (t *txn) put(b *bolt.Bucket, key, value []byte) { t.fail(b.Put(key, value)) }

func (t *txn) delete(b *bolt.Bucket, key []byte) { t.fail(b.Delete(key)) }

// keeps reports whether a revision can be read, and fails the transaction if not.
func (t *txn) keeps(rev lineage.Revision) bool {
	switch {
	case rev < t.oldest:
		t.fail(lineage.Errorf(lineage.NotFound, "revision %d has been pruned; the oldest is %d", rev, t.oldest))
	case rev > t.head:
		t.fail(lineage.Errorf(lineage.NotFound, "there is no revision %d; the newest is %d", rev, t.head))
	}
	return t.err == nil
}
