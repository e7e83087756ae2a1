package cli

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"github.com/spf13/pflag"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// errReaderLeft ends a command quietly when its output went to something like head.
var errReaderLeft = errors.New("the output was closed")

// output says where a command's data goes, and in which format.
type output struct {
	path, format string
	// formats are those on offer, the default first.
	formats []string
	// private keeps a new file from other users.
	private bool
}

func (o *output) addFlags(flags *pflag.FlagSet, formats ...string) {
	o.formats = formats
	flags.StringVarP(&o.path, "output", "o", "", "write to this `FILE`, which appears only once it is whole")
	if len(formats) > 1 {
		flags.VarP(choice(&o.format, formats...), "format", "f", "output format (default: by --output's ending, else "+formats[0]+")")
	}
}

var (
	formatOfEnding = map[string]string{"md": "markdown", "mmd": "mermaid", "gv": "dot", "ndjson": "jsonl", "zip": "edc"}
	binaryFormats  = []string{"xlsx", "edc", "backup"}
)

func (o *output) chosen() string {
	ending := strings.ToLower(strings.TrimPrefix(filepath.Ext(o.path), "."))
	if implied := cmp.Or(formatOfEnding[ending], ending); o.format == "" && slices.Contains(o.formats, implied) {
		return implied
	}
	return cmp.Or(o.format, o.formats[0])
}

func (o *output) toStdout() bool { return o.path == "" || o.path == "-" }

// write lets fill write the output. It need not check for errors, which the buffer keeps.
func (a *app) write(o *output, fill func(io.Writer) error) error {
	if !o.toStdout() {
		return writeFile(o.path, o.private, fill)
	}
	out := a.Out
	if isTerminal(out) {
		if slices.Contains(binaryFormats, o.chosen()) {
			return errors.New("this output is not text; give --output FILE, or redirect it")
		}
		screen := transform.NewWriter(out, screenSafe())
		defer screen.Close()
		out = screen
	}
	return buffered(out, fill)
}

// screenSafe guards a terminal from formats, such as CSV, that keep names exactly.
func screenSafe() transform.Transformer {
	return transform.Chain(runes.Remove(runes.Predicate(func(r rune) bool { return r == '\r' })), runes.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unsafe(r) {
			return unicode.ReplacementChar
		}
		return r
	}))
}

func buffered(w io.Writer, fill func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(w, 64<<10)
	err := fill(buffer)
	flushErr := buffer.Flush()
	if errors.Is(flushErr, syscall.EPIPE) {
		return errReaderLeft
	}
	return cmp.Or(err, flushErr)
}

// writeFile replaces a file with a whole new one, or leaves it as it was.
func writeFile(path string, private bool, fill func(io.Writer) error) error {
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return writeDevice(path, fill)
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	mode := fs.FileMode(0o666)
	if private {
		mode = 0o600
	} else if old != nil {
		mode = old.Mode().Perm()
	}
	part, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".headwater-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return fmt.Errorf("write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(part.Name())
	defer part.Close()
	if err := buffered(part, fill); err != nil {
		return err
	}
	if err := cmp.Or(part.Sync(), part.Close()); err != nil {
		return err
	}
	return os.Rename(part.Name(), path)
}

// writeDevice writes to a pipe or the like, which must not be replaced.
func writeDevice(path string, fill func(io.Writer) error) error {
	device, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return cmp.Or(buffered(device, fill), device.Close())
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// show writes a value as JSON if that was chosen, and otherwise lets text write it.
func (a *app) show(o *output, value any, text func(io.Writer)) error {
	return a.write(o, func(w io.Writer) error {
		if o.chosen() == "json" {
			return writeJSON(w, value)
		}
		text(w)
		return nil
	})
}
