package graph

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"

	"headwater/graph/model"
	"headwater/internal/exporter"
	"headwater/internal/exporter/dot"
	"headwater/internal/exporter/mermaid"
	"headwater/internal/exporter/properties"
	"headwater/internal/exporter/svg"
	"headwater/internal/exporter/table"
	"headwater/internal/lineage"
	"headwater/internal/trace"
)

// ServeExport streams the file that a link's payload asks for. The server has
// checked the link and put its rights in the request's context. If an error comes
// after the first byte, the server must cut the connection.
func (a *API) ServeExport(w http.ResponseWriter, r *http.Request, payload []byte) error {
	var e export
	if err := json.Unmarshal(payload, &e); err != nil {
		return fmt.Errorf("read an export link: %w", err)
	}
	s, err := a.open(r.Context(), e.Revision)
	if err != nil {
		return err
	}
	file := &download{w: w, export: e, revision: s.revision()}
	if err := s.write(r.Context(), file, e); err != nil {
		return s.discreet(err)
	}
	file.start()
	return nil
}

func (s *scope) write(ctx context.Context, w *download, e export) error {
	switch {
	case e.Impact != nil:
		set, err := s.impactSet(ctx, *e.Impact)
		if err != nil {
			return err
		}
		w.incomplete = set.IncompleteReasons
		return table.Impact(ctx, w, exporter.Format(e.Format), s.reader, set)
	case e.Summary != nil:
		summary, err := s.tracer().Summary(ctx, *e.Summary)
		if err != nil {
			return err
		}
		if w.incomplete, err = summary.IncompleteReasons(ctx); err != nil {
			return err
		}
		sheets := each(e.Sheets, func(s sheet) table.SummarySheet { return table.SummarySheet{Sheet: s.Name, Filter: s.Filter} })
		return table.Summary(ctx, w, s.reader, summary, sheets)
	case e.Asset != "":
		node, err := s.find(ctx, e.Asset)
		if err != nil {
			return err
		}
		return properties.Write(ctx, w, s.reader, node)
	}
	diagram, err := s.redraw(ctx, e)
	if err != nil {
		return err
	}
	w.incomplete = diagram.IncompleteReasons
	return s.writeDiagram(ctx, w, diagram, e)
}

func (s *scope) redraw(ctx context.Context, e export) (*trace.Diagram, error) {
	var answer interface{ drawn() *trace.Diagram }
	var err error
	switch {
	case e.Trace != nil:
		answer, err = s.trace(ctx, *e.Trace, nil)
	case e.Overview != nil:
		answer, err = s.overview(ctx, *e.Overview)
	case e.Logic != nil:
		answer, err = s.logic(ctx, *e.Logic)
	default:
		err = lineage.Errorf(lineage.BadUserInput, "this link asks for nothing that this version can export")
	}
	if err != nil {
		return nil, err
	}
	return answer.drawn(), nil
}

func (s *scope) writeDiagram(ctx context.Context, w io.Writer, diagram *trace.Diagram, e export) error {
	switch model.TraceFormat(e.Format) {
	case model.TraceFormatSVG:
		return svg.Write(ctx, w, s.reader, diagram,
			svg.Options{Compact: e.Picture.Compact, Legend: e.Picture.Legend, BusinessTerms: e.Picture.BusinessTerms})
	case model.TraceFormatDot:
		return dot.Write(w, diagram)
	case model.TraceFormatMermaid:
		return mermaid.Write(w, diagram)
	default:
		return table.Diagram(ctx, w, exporter.Format(e.Format), diagram)
	}
}

// download sets a file's headers with its first byte, so that an earlier error is not saved as the file.
type download struct {
	w          http.ResponseWriter
	export     export
	revision   string
	incomplete []trace.Reason
	started    bool
}

func (d *download) Write(p []byte) (int, error) {
	d.start()
	return d.w.Write(p)
}

func (d *download) start() {
	if d.started {
		return
	}
	d.started = true
	contentType := svg.ContentType
	if d.export.Format != svgFormat {
		contentType = exporter.Format(d.export.Format).ContentType()
	}
	header := d.w.Header()
	header.Set("Content-Type", contentType)
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": d.export.Filename}))
	header.Set("Content-Security-Policy", "default-src 'none'")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	// Flat files have no place for these.
	header.Set("Headwater-Revision", d.revision)
	if len(d.incomplete) > 0 {
		header.Set("Headwater-Incomplete", strings.Join(renamed[string](d.incomplete), ", "))
	}
}
