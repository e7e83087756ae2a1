// Package demo holds a small made-up catalog: a web shop and a CRM, nightly
// jobs, a warehouse, and the reports on top of it.
package demo

import (
	"context"
	"embed"
	"fmt"
	"io"
	"path"
	"strings"

	"headwater/internal/catalog"
	"headwater/internal/importer"
	"headwater/internal/importer/native"
	"headwater/internal/importer/sheet"
)

//go:embed catalog
var files embed.FS

// Each file is an import source of its own, and so one revision.
var names = []string{"sources.jsonl", "warehouse.jsonl", "etl.jsonl", "reports.jsonl", "glossary.csv"}

// Load imports the demo for the caller in ctx. Loading it again changes nothing.
func Load(ctx context.Context, c *catalog.Catalog) error {
	for _, name := range names {
		if err := load(ctx, c, name); err != nil {
			return fmt.Errorf("loading the demo: %w", err)
		}
	}
	return nil
}

func load(ctx context.Context, c *catalog.Catalog, name string) error {
	file := importer.File{Name: name, Open: func() (io.ReadCloser, error) { return files.Open("catalog/" + name) }}
	batch := catalog.NewBatch()
	formats := []importer.Format{native.Format{}, sheet.Format{}}
	if _, err := importer.Read(ctx, formats, []importer.File{file}, importer.Options{}, batch); err != nil {
		return err
	}
	_, err := c.Import(ctx, catalog.Import{Source: "demo-" + strings.TrimSuffix(name, path.Ext(name))}, batch)
	return err
}
