// Package properties writes all that is known of one asset as plain text.
package properties

import (
	"context"
	"fmt"
	"io"
	"strings"
	"unicode"

	"headwater/internal/catalog"
	"headwater/internal/exporter"
	"headwater/internal/lineage"
)

// Write writes a "Label: value" line for each attribute that the asset has.
// Further lines of a value are indented, so that none can pass for an attribute.
func Write(ctx context.Context, w io.Writer, r *catalog.Reader, asset *lineage.Node) error {
	descriptions, err := r.Details(ctx, []*lineage.Node{asset})
	if err != nil {
		return err
	}
	d := descriptions[0]
	var out sheet
	out.line("Name", asset.Name)
	out.line("Qualified name", asset.QualifiedName())
	out.line("Other names", strings.Join(asset.OtherNames(), ", "))
	out.line("ID", asset.ID)
	out.line("Kind", asset.Kind.String())
	out.line("Type", asset.Type)
	out.line("Resource", asset.Resource)
	if asset.Virtual {
		out.line("Virtual", "yes")
	}
	out.line("Traits", strings.Join(asset.Traits.Names(), ", "))
	out.line("Owners", exporter.Owners(d.Owners))
	out.line("Tags", strings.Join(d.Tags, ", "))
	out.line("URL", d.URL)
	out.line("Stated by", strings.Join(d.StatedBy, ", "))
	out.line("Revision", fmt.Sprint(r.Revision()))
	out.line("Description", d.Description)
	out.line("Expression", d.Expression)
	section(&out, "Business terms", d.BusinessTerms, func(t lineage.BusinessTerm) (string, string) { return t.Name, t.Description })
	section(&out, "Properties", d.Properties, func(p lineage.Property) (string, string) { return p.Key, p.Value })
	_, err = io.WriteString(w, out.String())
	return err
}

type sheet struct{ strings.Builder }

func (s *sheet) line(label, value string) {
	if value != "" {
		fmt.Fprintf(s, "%s: %s\n", label, indented(value))
	}
}

func section[T any](s *sheet, title string, entries []T, parts func(T) (name, value string)) {
	if len(entries) > 0 {
		fmt.Fprintf(s, "%s:\n", title)
	}
	for _, entry := range entries {
		name, value := parts(entry)
		if value != "" {
			name += ": " + value
		}
		fmt.Fprintf(s, "  %s\n", indented(name))
	}
}

var lineBreaks = strings.NewReplacer("\r\n", "\n    ", "\r", "\n    ", "\n", "\n    ")

// indented also replaces the control characters that would command a terminal.
func indented(value string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, lineBreaks.Replace(strings.TrimRight(value, "\r\n")))
}
