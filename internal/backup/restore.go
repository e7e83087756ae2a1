package backup

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"headwater/internal/lineage"
	"headwater/internal/pack"
)

// progressKey is in the state from a restore's first write to its last. It holds
// the backup's checksum and the head that the restore has reached.
const progressKey = "restore/progress"

// Restore fills a store that has no revision yet. It checks the whole backup
// before it writes, by way of a temporary file unless r can seek. State that the
// store has is kept, but for the keys that the backup has too.
//
// If a restore is cut short, Unfinished says so, and restoring the same backup
// again goes on where it stopped.
func Restore(ctx context.Context, r io.Reader, store lineage.Store) (Summary, error) {
	// Refuse a store in use at once, not after reading gigabytes.
	if err := checkTarget(ctx, store, nil); err != nil {
		return Summary{}, err
	}
	first, again, done, err := twice(r)
	if err != nil {
		return Summary{}, err
	}
	defer done()
	checked, err := parse(ctx, first, discard{})
	if err != nil {
		return Summary{}, err
	}
	rs := &restorer{store: store, checksum: checked.checksum, oldest: checked.Oldest}
	defer rs.release(ctx)
	if err := rs.start(ctx); err != nil {
		return Summary{}, err
	}
	if _, err = parse(ctx, again, rs); err == nil {
		err = rs.finish(ctx)
	}
	if err != nil {
		return Summary{}, lineage.Errorf(lineage.CodeOf(err), "the restore stopped at revision %d of %d: %w", rs.head, checked.Head, err)
	}
	return checked.Summary, nil
}

// twice gives two readers of the same bytes; the second is for after the first has ended.
func twice(r io.Reader) (first, again io.Reader, done func(), err error) {
	if file, ok := r.(interface {
		io.ReaderAt
		io.Seeker
	}); ok {
		// A pipe is a file too, but fails here.
		if start, err := file.Seek(0, io.SeekCurrent); err == nil {
			return r, io.NewSectionReader(file, start, 1<<62), func() {}, nil
		}
	}
	copied, err := newSpool()
	return io.TeeReader(r, copied), io.NewSectionReader(copied, 0, 1<<62), copied.discard, err
}

// Unfinished fails if a restore into the store has begun and not ended.
func Unfinished(ctx context.Context, state lineage.State) error {
	progress, err := readProgress(ctx, state)
	if progress != nil {
		return lineage.Errorf(lineage.Unavailable, "a restore is unfinished, so the catalog is not whole: wait for it, or restore the same backup again")
	}
	return err
}

func readProgress(ctx context.Context, state lineage.State) ([]byte, error) {
	entries, err := state.ReadState(ctx, []lineage.Range{lineage.Exactly(progressKey)}, 0)
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	return entries[0].Value, nil
}

func progressAt(checksum []byte, head lineage.Revision) []byte {
	return pack.Uint(bytes.Clone(checksum), head)
}

// checkTarget accepts an empty store, or one that holds nothing but part of the
// backup with the given checksum; of any backup, if that is nil.
func checkTarget(ctx context.Context, store lineage.Store, checksum []byte) error {
	head, err := store.Head(ctx)
	if err != nil || head == 0 {
		return err
	}
	progress, err := readProgress(ctx, store)
	switch {
	case err != nil:
		return err
	case progress == nil:
		return lineage.Errorf(lineage.Conflict, "a restore needs an empty store, and this one is at revision %d", head)
	case checksum != nil && !bytes.Equal(progress, progressAt(checksum, head)):
		return lineage.Errorf(lineage.Conflict, "the store holds part of another backup, or was written to since: restore into an empty store")
	}
	return nil
}

// restorer is the sink that writes. It keeps a Writer from start to finish, but
// for the moments between one revision and the next.
type restorer struct {
	store        lineage.Store
	checksum     []byte
	oldest, head lineage.Revision
	writer       lineage.Writer
	// staging is the revision being staged; nil while passing over one that is there already.
	staging *lineage.RevisionInfo
}

func (rs *restorer) start(ctx context.Context) (err error) {
	if rs.writer, err = rs.store.Begin(ctx); err != nil {
		rs.writer = nil
		return err
	}
	rs.head = rs.writer.Base()
	if err := checkTarget(ctx, rs.store, rs.checksum); err != nil {
		return err
	}
	return rs.store.WriteState(ctx, rs.progress(rs.head))
}

func (rs *restorer) progress(head lineage.Revision) []lineage.StateWrite {
	return []lineage.StateWrite{{Key: progressKey, Value: progressAt(rs.checksum, head)}}
}

func (rs *restorer) release(ctx context.Context) {
	if rs.writer != nil {
		release(ctx, rs.writer)
	}
}

// publish commits the revision being staged, if any, and begins the next write.
func (rs *restorer) publish(ctx context.Context) error {
	info := rs.staging
	if rs.staging = nil; info == nil {
		return nil
	}
	head, err := rs.writer.Commit(ctx, info.Meta, rs.progress(info.Revision))
	if err != nil {
		return err
	}
	if rs.head = head; head != info.Revision {
		return fmt.Errorf("revision %d of the backup is empty", info.Revision)
	}
	next, err := rs.store.Begin(ctx)
	if err != nil {
		return err
	}
	if rs.writer = next; next.Base() != head {
		return lineage.Errorf(lineage.Conflict, "something else wrote to the store meanwhile: restore into an empty store that takes no imports or events")
	}
	return nil
}

func (rs *restorer) revision(ctx context.Context, info lineage.RevisionInfo) error {
	if err := rs.publish(ctx); err != nil || info.Revision <= rs.head {
		return err
	}
	if rs.staging = &info; info.Revision == rs.oldest {
		return rs.writer.SkipTo(ctx, info.Revision)
	}
	return nil
}

func (rs *restorer) delta(ctx context.Context, d lineage.Delta) error {
	if rs.staging == nil {
		return nil
	}
	return rs.writer.Stage(ctx, d)
}

// state writes under the Writer, so that no inbox is folded before its runs are there.
func (rs *restorer) state(ctx context.Context, writes []lineage.StateWrite) error {
	if err := rs.publish(ctx); err != nil {
		return err
	}
	return rs.store.WriteState(ctx, writes)
}

func (rs *restorer) finish(ctx context.Context) error {
	if err := rs.publish(ctx); err != nil {
		return err
	}
	_, err := rs.writer.Commit(ctx, lineage.Meta{}, []lineage.StateWrite{{Key: progressKey}})
	return err
}
