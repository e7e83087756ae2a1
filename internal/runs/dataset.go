package runs

import (
	"slices"
	"strconv"
	"strings"
	"time"

	ol "headwater/internal/importer/openlineage"
	"headwater/internal/lineage"
)

// dataset is what the events say of one name of a dataset.
type dataset struct {
	ol.Name
	Facets    facets    `json:"facets,omitempty"`
	Mentioned time.Time `json:"mentioned,omitzero"`
	Written   time.Time `json:"written,omitzero"`
	Dropped   time.Time `json:"dropped,omitzero"`
	// SchemaSince is since when its writers have listed the columns that they list now.
	SchemaSince time.Time `json:"schemaSince,omitzero"`
	// Read holds the columns that readers have listed, by dotted name.
	Read map[string]readColumn `json:"read,omitempty"`

	RenamedTo string    `json:"renamedTo,omitempty"`
	Renamed   time.Time `json:"renamed,omitzero"`
	// Linked holds every id that a symlink or a rename has ever tied it to.
	Linked []string `json:"linked,omitempty"`

	// Stated and Shape are the fingerprints of its facts, and of what its flows depend on.
	Stated string `json:"stated,omitempty"`
	Shape  string `json:"shape,omitempty"`
}

func (d *dataset) take(at time.Time, from ol.Facets, writes bool) {
	d.Mentioned = later(d.Mentioned, at)
	d.Facets.take(at, from, append([]string{"symlinks", "datasetType"}, describing...)...)
	if !writes {
		d.takeRead(at, from["schema"])
		return
	}
	schema := from["schema"]
	if schema == nil {
		return
	}
	held := d.Facets["schema"]
	same := held.Value != nil && slices.Equal(columnNames(schema), columnNames(held.Value))
	if same && at.Before(d.SchemaSince) || !same && !at.Before(held.At) {
		d.SchemaSince = at
	}
	d.Facets.put("schema", at, schema)
}

func (d *dataset) link(other *dataset) {
	if d != other {
		d.Linked = union(d.Linked, other.DatasetID())
		other.Linked = union(other.Linked, d.DatasetID())
	}
}

func union(list []string, more ...string) []string {
	list = slices.Concat(list, more)
	slices.Sort(list)
	return slices.Compact(list)
}

// renamedTo is the dataset's new id, until its old name is written again.
func (d *dataset) renamedTo() string {
	if d.Written.After(d.Renamed) {
		return ""
	}
	return d.RenamedTo
}

// names lists the dataset's own name and its symlinks, the best to be known by first.
func (d *dataset) names(f facets) []ol.Name {
	names := append(facet[ol.Symlinks](f, "symlinks").Identifiers, d.Name)
	slices.SortFunc(names, ol.Name.Compare)
	return slices.CompactFunc(names, func(a, b ol.Name) bool { return a.Compare(b) == 0 })
}

// sameAs lists the ids that the dataset now says it also has.
func (d *dataset) sameAs() []string {
	ids := []string{d.renamedTo()}
	for _, name := range facet[ol.Symlinks](d.Facets, "symlinks").Identifiers {
		ids = append(ids, name.DatasetID())
	}
	return ids
}

// facts states the dataset under this name, unless it was dropped since it was last mentioned.
func (d *dataset) facts(t *table) (facts lineage.Facts) {
	if !later(d.Mentioned, d.Renamed).After(t.dropped) {
		return facts
	}
	id, live := d.DatasetID(), d.Facets.after(t.dropped)
	names := d.names(live)
	for _, name := range names[1:] {
		facts.Stitches = append(facts.Stitches, lineage.Stitch{Alias: name.DatasetID(), Target: names[0].DatasetID()})
	}
	// A new name leads on from the best of the old ones, unless it is one of them.
	if to := d.renamedTo(); to != "" && !slices.ContainsFunc(names, func(n ol.Name) bool { return n.DatasetID() == to }) {
		facts.Stitches = append(facts.Stitches, lineage.Stitch{Alias: names[0].DatasetID(), Target: to})
	}
	asset := lineage.Asset{ID: id, Kind: lineage.Dataset, Details: live.details()}
	asset.Type, asset.Traits = d.typeOf(facet[ol.DatasetType](live, "datasetType"), len(names) > 1)
	facts.Assets = append(facts.Assets, asset)
	tags := live.tags()
	for _, c := range t.columns {
		position := ""
		if c.Position > 0 {
			position = strconv.Itoa(c.Position)
		}
		facts.Assets = append(facts.Assets, lineage.Asset{ID: lineage.ID(id, c.Path...), Kind: lineage.Field, Details: lineage.Details{
			Description: c.Description, Tags: tags[c.name()], Properties: properties("dataType", c.Type, "position", position),
		}})
	}
	return facts
}

// typeOf leaves the type open where the events only suggest a table, so that another source may say View.
func (d *dataset) typeOf(stated ol.DatasetType, linked bool) (string, lineage.Traits) {
	var traits lineage.Traits
	if strings.EqualFold(stated.SubType, "TEMPORARY") {
		traits = lineage.Temporary
	}
	switch {
	case strings.EqualFold(stated.SubType, "MATERIALIZED"):
		return title(stated.SubType + " " + stated.Type), traits
	case stated.Type != "" || linked:
		return title(stated.Type), traits
	case d.IsPath():
		return "File", traits
	case d.IsStream():
		return "Topic", traits
	default:
		return "", traits
	}
}
