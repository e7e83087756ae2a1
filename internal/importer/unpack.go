package importer

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"headwater/internal/lineage"
)

const (
	// headBytes is how much of a file a format is told from.
	headBytes = 64 << 10
	// maxNesting bounds archives within archives, and maxEntries the files in all of them.
	maxNesting = 4
	maxEntries = 100_000
	// A gzip does not say how large it is, so what expands more than maxRatio-fold
	// is refused once it passes ratioFloor, long before it would reach the limit.
	maxRatio   = 500
	ratioFloor = 64 << 20
)

var (
	gzipMagic     = []byte{0x1f, 0x8b}
	zipMagic      = []byte("PK\x03\x04")
	emptyZipMagic = []byte("PK\x05\x06")
)

// IsWorkbook reports whether a head given to Format.Detect is an xlsx file's.
// Every other zip has been unpacked by then.
func IsWorkbook(head []byte) bool { return bytes.HasPrefix(head, zipMagic) }

// unpacker finds the plain files inside gzips and zips.
type unpacker struct {
	ctx   context.Context
	sink  lineage.Sink
	limit int64
	// expanded and entries count over all archives.
	expanded int64
	entries  int
	cleanups []func()
}

func newUnpacker(ctx context.Context, limit int64, sink lineage.Sink) *unpacker {
	return &unpacker{ctx: ctx, limit: limit, sink: sink}
}

func (u *unpacker) close() {
	for _, cleanup := range slices.Backward(u.cleanups) {
		cleanup()
	}
}

func (u *unpacker) unpack(f File, depth int, each func(sniffed) error) error {
	if depth > maxNesting {
		return overLimit(f, "archives are nested more than %d deep", maxNesting)
	}
	head, err := readHead(u.explained(f), 512)
	switch {
	case err != nil:
		return err
	case bytes.HasPrefix(head, gzipMagic):
		return u.unpack(u.gunzipped(f), depth+1, each)
	case bytes.HasPrefix(head, zipMagic), bytes.HasPrefix(head, emptyZipMagic):
		return u.unzip(f, depth, each)
	}
	if kind := binaryKind(head); kind != "" {
		return each(sniffed{File: f, unreadable: kind})
	}
	f = u.explained(f)
	// A file's encoding is worth a warning only if a format reads it.
	head, err = readHead(decoded(f, &lineage.Facts{}), headBytes)
	var bad *encodingError
	switch {
	case err == nil:
	case !f.Found || !errors.As(err, &bad):
		return err
	case len(head) == 0:
		return each(sniffed{File: f, unreadable: bad.cause})
	default:
		// A format that knows this much of the file will meet the fault, and refuse it.
	}
	return each(sniffed{File: decoded(f, u.sink), head: head})
}

func readHead(f File, size int64) ([]byte, error) {
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, size))
}

func overLimit(f File, format string, args ...any) error {
	return lineage.Pos{File: f.Name}.Errorf(lineage.LimitExceeded, format, args...)
}

// charge counts expanded bytes against the limit.
func (u *unpacker) charge(f File, bytes uint64) error {
	if bytes > uint64(u.limit-u.expanded) {
		return overLimit(f, "the input expands past the limit of %d bytes (--max-expanded-bytes)", u.limit)
	}
	u.expanded += int64(bytes)
	return nil
}

func checkRatio(f File, packed, expanded uint64) error {
	if expanded > ratioFloor && expanded/maxRatio > packed {
		return overLimit(f, "the file expands past the limit of %d times its size", maxRatio)
	}
	return nil
}

// readCloser reads from one thing and closes another.
type readCloser struct {
	readFunc
	io.Closer
}

type readFunc func([]byte) (int, error)

func (read readFunc) Read(p []byte) (int, error) { return read(p) }

// explained gives f's failures their cause, and stops reading when the import is cancelled.
func (u *unpacker) explained(f File) File {
	open := f.Open
	f.Open = func() (io.ReadCloser, error) {
		r, err := open()
		if err != nil {
			return nil, explainOpening(f, err)
		}
		return readCloser{Closer: r, readFunc: func(p []byte) (int, error) {
			if err := u.ctx.Err(); err != nil {
				return 0, err
			}
			n, err := r.Read(p)
			return n, explain(f, err)
		}}, nil
	}
	return f
}

// explainOpening knows that an end of file within a header is no proper end.
func explainOpening(f File, err error) error {
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return explain(f, err)
}

func explain(f File, err error) error {
	switch {
	case err == nil, errors.Is(err, io.EOF), errors.Is(err, context.Canceled), lineage.CodeOf(err) != lineage.InternalError:
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return f.Errorf(0, "the file is cut off: its compressed data ends early")
	default:
		return f.Errorf(0, "the file is damaged or cannot be read: %v", err)
	}
}

func (u *unpacker) gunzipped(f File) File {
	open := f.Open
	// The file is read several times, and charged once.
	var charged uint64
	f.Open = func() (io.ReadCloser, error) {
		raw, err := open()
		if err != nil {
			return nil, err
		}
		var packed, expanded uint64
		r, err := gzip.NewReader(readFunc(func(p []byte) (int, error) {
			n, err := raw.Read(p)
			packed += uint64(n)
			return n, err
		}))
		if err != nil {
			_ = raw.Close()
			return nil, err
		}
		return readCloser{Closer: raw, readFunc: func(p []byte) (int, error) {
			n, err := r.Read(p)
			if expanded += uint64(n); expanded > charged {
				if err := u.charge(f, expanded-charged); err != nil {
					return 0, err
				}
				charged = expanded
			}
			if err := checkRatio(f, packed, expanded); err != nil {
				return 0, err
			}
			return n, err
		}}, nil
	}
	return f
}

func (u *unpacker) unzip(f File, depth int, each func(sniffed) error) error {
	archive, err := u.openZip(f)
	if err != nil {
		return err
	}
	if err := u.chargeZip(f, archive); err != nil {
		return err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(archive.File, func(entry *zip.File) bool { return entry.Name == name })
	}
	switch {
	case has("xl/workbook.xml"):
		return each(sniffed{File: u.explained(f), head: zipMagic})
	case has("[Content_Types].xml"), has("mimetype"):
		return each(sniffed{File: f, unreadable: "the file is an office document, but no xlsx workbook"})
	case len(archive.File) == 0:
		return each(sniffed{File: f, unreadable: "the zip is empty"})
	}
	for _, entry := range archive.File {
		name := strings.ReplaceAll(entry.Name, `\`, "/")
		if strings.HasSuffix(name, "/") || strings.HasPrefix(name, "__MACOSX/") || strings.HasPrefix(path.Base(name), ".") {
			continue
		}
		inner := File{Name: f.Name + "/" + strings.ToValidUTF8(name, "?"), Open: entry.Open, Found: true}
		if encrypted := entry.Flags&1 != 0; encrypted {
			return inner.Errorf(0, "the file is protected by a password")
		}
		if err := u.unpack(inner, depth+1, each); err != nil {
			return err
		}
	}
	return nil
}

// chargeZip goes by the sizes that the zip states, since its reader fails on an entry that is larger.
func (u *unpacker) chargeZip(f File, archive *zip.Reader) error {
	if u.entries += len(archive.File); u.entries > maxEntries {
		return overLimit(f, "the input holds more than the limit of %d files", maxEntries)
	}
	var packed, expanded uint64
	for _, entry := range archive.File {
		if err := u.charge(f, entry.UncompressedSize64); err != nil {
			return err
		}
		packed += entry.CompressedSize64
		expanded += entry.UncompressedSize64
	}
	return checkRatio(f, packed, expanded)
}

type randomAccess interface {
	io.ReaderAt
	io.Seeker
}

// openZip leaves the file open until the import ends.
func (u *unpacker) openZip(f File) (*zip.Reader, error) {
	r, err := f.Open()
	if err != nil {
		return nil, explainOpening(f, err)
	}
	file, ok := r.(randomAccess)
	if !ok {
		defer r.Close()
		spooled, remove, err := Spool(f.Name, readFunc(func(p []byte) (int, error) {
			n, err := r.Read(p)
			return n, explain(f, err)
		}))
		if err != nil {
			return nil, err
		}
		u.cleanups = append(u.cleanups, remove)
		return u.openZip(spooled)
	}
	u.cleanups = append(u.cleanups, func() { _ = r.Close() })
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, explain(f, err)
	}
	archive, err := zip.NewReader(file, size)
	// Entries' names are only ever shown, so none is insecure.
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, f.Errorf(0, "the zip is cut off or damaged: its list of files cannot be read")
	}
	return archive, nil
}

// binaryKind says what a file is that people may send but no format reads, or gives "" for text.
func binaryKind(head []byte) string {
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case starts("\xd0\xcf\x11\xe0"):
		return "the file is an xls workbook or is protected by a password; save it as plain xlsx or CSV"
	case starts("PGDMP"):
		return "the file is a pg_dump archive; turn it into SQL with pg_restore --schema-only -f -"
	case starts("\x28\xb5\x2f\xfd"), starts("\xfd7zXZ"), starts("7z\xbc\xaf"), starts("Rar!\x1a"), starts("BZh91AY"),
		len(head) > 262 && string(head[257:262]) == "ustar" && bytes.IndexByte(head, 0) >= 0:
		return "the file is an archive, but neither zip nor gzip; unpack it first"
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return "the file is in UTF-32; save it as UTF-8"
	case utf16Order(head) == nil && bytes.IndexByte(head, 0) >= 0:
		return "the file is not text: it holds NUL bytes"
	}
	return ""
}
