package graph

import (
	"context"
	"strings"
	"unicode"

	"headwater/graph/model"
	"headwater/internal/exporter"
	"headwater/internal/lineage"
	"headwater/internal/trace"
)

const (
	svgFormat  = string(model.TraceFormatSVG)
	textFormat = string(exporter.Text)
	// maxNameRunes keeps a file's name within what file systems allow.
	maxNameRunes = 50
)

// export is what a signed link carries: one request with its filter settled,
// which any replica can answer. Links to shares last, so its JSON form is stored.
type export struct {
	Format   string `json:"format"`
	Filename string `json:"filename"`
	// Revision is nil only for a live share.
	Revision *lineage.Revision `json:"revision,omitempty"`

	Trace    *trace.Request         `json:"trace,omitempty"`
	Overview *trace.OverviewRequest `json:"overview,omitempty"`
	Logic    *trace.LogicRequest    `json:"logic,omitempty"`
	Impact   *trace.ImpactRequest   `json:"impact,omitempty"`
	Summary  *trace.SummaryRequest  `json:"summary,omitempty"`
	Asset    string                 `json:"asset,omitempty"`

	Picture model.PictureInput `json:"picture,omitzero"`
	Sheets  []sheet            `json:"sheets,omitempty"`
}

// exportURL links to an export, at the scope's revision and with its rights.
func (s *scope) exportURL(ctx context.Context, e export, subject string) (string, error) {
	e.Revision, e.Filename = new(s.reader.Revision()), e.filename(subject)
	return s.api.config.Auth.ExportURL(s.acting(ctx), e.Filename, mustJSON(e))
}

// filename keeps of the subject's name what is safe in a header and on any disk.
func (e export) filename(subject string) string {
	words := strings.FieldsFunc(subject, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) && r != '_' })
	name := []rune(strings.Join(words, "-"))
	extension := ".svg"
	if e.Format != svgFormat {
		extension = exporter.Format(e.Format).Extension()
	}
	return strings.TrimPrefix(string(name[:min(len(name), maxNameRunes)])+"-"+e.noun(), "-") + extension
}

func (e export) noun() string {
	switch {
	case e.Trace != nil:
		return "trace"
	case e.Overview != nil:
		return "overview"
	case e.Logic != nil:
		return "logic"
	case e.Impact != nil:
		return "impact"
	case e.Summary != nil:
		return "summary"
	}
	return "properties"
}
