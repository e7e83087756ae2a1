package importer

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"headwater/internal/lineage"
)

// maxPassedOver is how many unread files get a warning each; the rest are counted.
const maxPassedOver = 20

// sniffed is an unpacked file with its first bytes.
type sniffed struct {
	File
	head []byte
	// unreadable says why the file is no text, if it is not.
	unreadable string
}

type group struct {
	format Format
	files  []File
}

// sorter gives each file to its format.
type sorter struct {
	groups []group
	// forced says that the user named the format, which is then the only group.
	forced bool
	passed []lineage.Problem
}

func newSorter(formats []Format, name string) (*sorter, error) {
	s := &sorter{}
	for _, format := range formats {
		if strings.EqualFold(format.Name(), name) {
			return &sorter{groups: []group{{format: format}}, forced: true}, nil
		}
		s.groups = append(s.groups, group{format: format})
	}
	if name != "" {
		return nil, lineage.Errorf(lineage.BadUserInput, "there is no format %q; the formats are %s", name, s.names())
	}
	return s, nil
}

func (s *sorter) names() string {
	var names []string
	for _, g := range s.groups {
		names = append(names, g.format.Name())
	}
	return strings.Join(names, ", ")
}

func (s *sorter) add(f sniffed) error {
	cause := f.unreadable
	if cause == "" && len(f.head) < headBytes && len(bytes.TrimSpace(f.head)) == 0 {
		cause = "the file is empty"
	}
	if cause == "" {
		for i := range s.groups {
			if g := &s.groups[i]; s.forced && !f.Found || g.format.Detect(f.Name, f.head) {
				g.files = append(g.files, f.File)
				return nil
			}
		}
		cause = fmt.Sprintf("the file is in no known format (%s); it starts with %q", s.names(), firstWords(f.head))
	}
	if !f.Found {
		return f.Errorf(0, "%s", cause)
	}
	s.passOver(f.File, cause)
	return nil
}

func (s *sorter) passOver(f File, cause string) {
	s.passed = append(s.passed, lineage.Problem{File: f.Name, Message: "passed over: " + cause})
}

func firstWords(head []byte) string {
	line, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte{'\n'})
	return strings.ToValidUTF8(string(line[:min(len(line), 60)]), "")
}

// finish gives the formats that have files, and warns of the files that none has.
func (s *sorter) finish(sink lineage.Sink) ([]group, error) {
	s.keepBundles()
	shown := s.passed[:min(len(s.passed), maxPassedOver)]
	groups := slices.DeleteFunc(slices.Clone(s.groups), func(g group) bool { return len(g.files) == 0 })
	if len(groups) == 0 {
		err := lineage.Errorf(lineage.BadUserInput, "there is no file in a known format (%s)", s.names())
		if err.Problems = shown; len(shown) > 0 {
			err.Message += "; " + shown[0].String()
		}
		return nil, err
	}
	for _, p := range shown {
		sink.Warn(lineage.Pos{File: p.File}, p.Message)
	}
	if more := len(s.passed) - len(shown); more > 0 {
		sink.Warn(lineage.Pos{}, fmt.Sprintf("passed over %d more files", more))
	}
	return groups, nil
}

// keepBundles passes over the found files of other formats that lie beside or below a Bundle's.
func (s *sorter) keepBundles() {
	for i, bundle := range s.groups {
		if _, ok := bundle.format.(Bundle); !ok {
			continue
		}
		folders := foldersOf(bundle.files)
		for j := range s.groups {
			s.groups[j].files = slices.DeleteFunc(s.groups[j].files, func(f File) bool {
				owned := i != j && f.Found && inAny(folders, f.Name)
				if owned {
					s.passOver(f, "it lies among "+bundle.format.Name()+"'s files; name it to have it read")
				}
				return owned
			})
		}
	}
}

func foldersOf(files []File) map[string]bool {
	folders := map[string]bool{}
	for _, f := range files {
		if i := strings.LastIndexByte(f.Name, '/'); f.Found && i >= 0 {
			folders[f.Name[:i]] = true
		}
	}
	return folders
}

func inAny(folders map[string]bool, name string) bool {
	for i := range len(name) {
		if name[i] == '/' && folders[name[:i]] {
			return true
		}
	}
	return false
}
