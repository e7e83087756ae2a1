package lineage

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxIDBytes bounds ids and names, which stores must be able to index.
const MaxIDBytes = 2048

// RootMark ends the part of an id that names its resource.
const RootMark = "://"

var (
	segmentEscaper   = strings.NewReplacer("%", "%25", "/", "%2F")
	segmentUnescaper = strings.NewReplacer("%25", "%", "%2F", "/", "%2f", "/")
)

// EscapeSegment makes a name fit to be one segment of an id.
func EscapeSegment(name string) string { return segmentEscaper.Replace(name) }

// UnescapeSegment undoes EscapeSegment.
func UnescapeSegment(segment string) string {
	if strings.IndexByte(segment, '%') < 0 {
		return segment
	}
	return segmentUnescaper.Replace(segment)
}

// ID builds the id of the asset at a path of names in a resource. Empty names
// are passed over. An asset's id serves as a resource too, to name a child.
func ID(resource string, path ...string) string {
	id := Root(resource)
	for _, name := range path {
		if name != "" {
			id = Join(id, EscapeSegment(name))
		}
	}
	return id
}

// Root is the prefix that the ids in a resource lie under: "db://" for "db",
// and "postgres://host" for itself.
func Root(resource string) string {
	switch {
	case !strings.Contains(resource, RootMark):
		return resource + RootMark
	case IsRoot(resource):
		return resource
	default:
		return strings.TrimRight(resource, "/")
	}
}

// IsRoot reports whether a prefix is a bare "resource://".
func IsRoot(prefix string) bool {
	return len(prefix) >= len(RootMark) && strings.Index(prefix, RootMark) == len(prefix)-len(RootMark)
}

// Join puts an already escaped path under a prefix.
func Join(prefix, path string) string {
	if path == "" || IsRoot(prefix) {
		return prefix + path
	}
	return prefix + "/" + path
}

// Under reports whether id is prefix or lies under it, and gives the path between them.
func Under(id, prefix string) (path string, ok bool) {
	rest, ok := strings.CutPrefix(id, prefix)
	if !ok || rest == "" || IsRoot(prefix) {
		return rest, ok
	}
	return strings.CutPrefix(rest, "/")
}

// Split cuts the last segment off an id. What is left is another id or a root;
// a root itself leaves nothing.
func Split(id string) (prefix, segment string) {
	start := strings.Index(id, RootMark) + len(RootMark)
	if start < len(RootMark) || start == len(id) {
		return "", ""
	}
	if i := strings.LastIndexByte(id[start:], '/'); i >= 0 {
		return id[:start+i], id[start+i+1:]
	}
	return id[:start], id[start:]
}

// DefaultName is the name of an asset that states none: its id's last segment.
func DefaultName(id string) string {
	_, segment := Split(id)
	return UnescapeSegment(segment)
}

// DefaultQualifiedName is the dotted path of an id within its resource.
func DefaultQualifiedName(id, resource string) string {
	path, ok := "", false
	if strings.Contains(resource, RootMark) {
		path, ok = Under(id, resource)
	}
	if !ok || path == "" {
		_, path, _ = strings.Cut(id, RootMark)
	}
	return UnescapeSegment(strings.ReplaceAll(path, "/", "."))
}

// CheckID says what is wrong with an asset's id, if anything.
func CheckID(id string) error {
	if err := CheckName(id); err != nil {
		return err
	}
	resource, path, ok := strings.Cut(id, RootMark)
	switch {
	case !ok || resource == "" || path == "":
		return errors.New("is not of the form resource://path/to/asset")
	case strings.HasSuffix(path, "/"):
		return errors.New("ends in a slash; a slash inside a name is written %2F")
	}
	return nil
}

// CheckName says what is wrong with a text that is to be indexed, if anything.
func CheckName(name string) error {
	switch {
	case len(name) > MaxIDBytes:
		return fmt.Errorf("is %d bytes long, over the limit of %d", len(name), MaxIDBytes)
	case !utf8.ValidString(name):
		return errors.New("is not UTF-8")
	case strings.IndexByte(name, 0) >= 0:
		return errors.New("holds a NUL character")
	}
	return nil
}

// Fold is the one way that Headwater ignores letter case. Stores index its
// results, so it must not change.
func Fold(s string) string {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			// Through upper case first, so that σ and ς meet.
			return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, s)
		}
	}
	return strings.ToLower(s)
}
