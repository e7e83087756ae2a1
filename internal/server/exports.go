package server

import (
	"cmp"
	"context"
	"mime"
	"net/http"
	"strconv"
	"strings"

	"headwater/internal/auth"
	"headwater/internal/catalog"
	"headwater/internal/exporter/edc"
	"headwater/internal/exporter/native"
	"headwater/internal/lineage"
)

// export answers a signed link, with the rights of whoever it was made for.
func (s *Server) export(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithTimeout(r.Context(), s.config.Limits.Time)
	defer cancel()
	payload, grant, err := s.auth.OpenLink(ctx, r.URL.Query().Get("t"))
	if err != nil {
		return err
	}
	w.(*exchange).caller = grant.Caller.Name
	return s.api.ServeExport(w, r.WithContext(auth.WithGrant(ctx, grant)), payload)
}

// exportCatalog streams every stated fact. Like an import, it has no time limit.
func (s *Server) exportCatalog(w http.ResponseWriter, r *http.Request) error {
	var (
		format, revision, mode string
		controlFlow            bool
		mappings               []string
	)
	fields := params{"format": &format, "atRevision": &revision, "mode": &mode, "controlFlow": &controlFlow, "map": &mappings}
	if err := fields.readQuery(r.URL.RawQuery); err != nil {
		return err
	}
	reader, err := s.readAt(r.Context(), revision)
	if err != nil {
		return err
	}
	switch strings.ToLower(format) {
	case "", "native":
		if mode != "" || controlFlow || mappings != nil {
			return lineage.Errorf(lineage.BadUserInput, "a mode, control flow and mappings are options of the format edc")
		}
		attach(w, "application/jsonl", "catalog.jsonl")
		out := native.NewWriter(w)
		if err := reader.Export(r.Context(), out); err != nil {
			return err
		}
		return out.Flush()
	case "edc":
		options, err := edcOptions(mode, controlFlow, mappings)
		if err == nil {
			attach(w, "application/zip", "catalog.zip")
			_, err = edc.Write(r.Context(), w, reader, options)
		}
		return err
	default:
		return lineage.Errorf(lineage.BadUserInput, "format must be native or edc, not %.40q", format)
	}
}

func edcOptions(mode string, controlFlow bool, mappings []string) (edc.Options, error) {
	options := edc.Options{ControlFlow: controlFlow, Mappings: map[string]string{}}
	var ok bool
	if options.Mode, ok = edc.ParseMode(cmp.Or(mode, string(edc.Standard))); !ok {
		return options, lineage.Errorf(lineage.BadUserInput, "mode must be standard, detailed or context, not %.40q", mode)
	}
	for _, pair := range mappings {
		// Our names may hold an equals sign, as connection strings do.
		cut := strings.LastIndexByte(pair, '=')
		if cut < 1 || cut == len(pair)-1 {
			return options, lineage.Errorf(lineage.BadUserInput, "the mapping %.100q is not a pair such as postgres://db:5432=DWH", pair)
		}
		options.Mappings[pair[:cut]] = pair[cut+1:]
	}
	return options, nil
}

func (s *Server) readAt(ctx context.Context, revision string) (*catalog.Reader, error) {
	if revision == "" {
		return s.catalog.Read(ctx)
	}
	number, err := strconv.ParseUint(revision, 10, 64)
	if err != nil {
		return nil, lineage.Errorf(lineage.BadUserInput, "atRevision must be a revision's number, not %.40q", revision)
	}
	return s.catalog.ReadAt(ctx, lineage.Revision(number))
}

func attach(w http.ResponseWriter, contentType, filename string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": filename}))
}
