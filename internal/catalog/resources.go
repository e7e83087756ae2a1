package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"headwater/internal/lineage"
	"headwater/internal/pack"
)

// resource is the derived record of a resource, which lives while a source
// declares it or it holds an asset.
type resource struct {
	Declared     bool           `json:"declared,omitempty"`
	Type         string         `json:"type,omitempty"`
	UpdatedAt    time.Time      `json:"updatedAt"`
	Types        map[string]int `json:"types"`
	VirtualTypes map[string]int `json:"virtualTypes"`
	// changed marks it for storing.
	changed bool
}

func decodeResource(value []byte) (*resource, error) {
	r := &resource{}
	return r, json.Unmarshal(value, r)
}

func resourceType(claim []byte) string {
	r := pack.NewReader(claim)
	return r.Text()
}

// change gives a resource's record, to be stored with this write.
func (w *write) change(name string) *resource {
	r := w.resources[name]
	if r == nil {
		r = &resource{Types: map[string]int{}, VirtualTypes: map[string]int{}}
		w.resources[name] = r
	}
	r.changed = true
	return r
}

// isRoot reports whether a prefix of an id is a resource and so no asset.
func (w *write) isRoot(prefix string) bool {
	r := w.resources[prefix]
	return r != nil && r.Declared || lineage.IsRoot(prefix)
}

// above is the id or the root that an id lies directly under.
func above(id string) string {
	prefix, _ := lineage.Split(id)
	for !lineage.IsRoot(prefix) && strings.HasSuffix(prefix, "/") {
		prefix = prefix[:len(prefix)-1]
	}
	return prefix
}

// defaultParent is the id less its last segment, or nothing at the top of a resource.
func (w *write) defaultParent(id string) string {
	if prefix := above(id); !w.isRoot(prefix) && !w.isRoot(id) {
		return prefix
	}
	return ""
}

// topResource is the resource of an asset that has no parent and states none.
func (w *write) topResource(id string) string {
	if w.isRoot(id) {
		return id
	}
	return strings.TrimSuffix(above(id), lineage.RootMark)
}

// deriveRoots settles which resources are declared. Where one is named like
// "postgres://host", that moves the top of every tree under it.
func (w *write) deriveRoots(ctx context.Context) error {
	claims, err := w.resourceClaims(ctx)
	if err != nil {
		return err
	}
	var moved []string
	for name, list := range claims {
		r := w.change(name)
		if declared := len(list) > 0; declared != r.Declared {
			if r.Declared = declared; strings.Contains(name, lineage.RootMark) {
				moved = append(moved, name)
			}
		}
		r.Type = ""
		for _, record := range oldestFirst(list) {
			_, claim := undated(record.Value)
			r.Type = cmp.Or(resourceType(claim), r.Type)
		}
	}
	if len(moved) == 0 || w.stored == 1 {
		return nil
	}
	tops, err := w.registered(ctx, moved, func(id string) bool {
		return slices.Contains(moved, id) || slices.Contains(moved, above(id))
	})
	for _, it := range tops {
		w.markDirty(it)
	}
	return err
}

// resourceClaims gives all claims, after the write, of each resource whose claims it changes.
func (w *write) resourceClaims(ctx context.Context) (map[string][]lineage.Record, error) {
	nameOf := func(key string) string { return key[len(declaredPrefix):strings.LastIndexByte(key, 0)] }
	claims := map[string][]lineage.Record{}
	for key, value := range w.records {
		if !strings.HasPrefix(key, declaredPrefix) {
			continue
		}
		list := claims[nameOf(key)]
		if value != nil {
			list = append(list, lineage.Record{Key: key, Value: value})
		}
		claims[nameOf(key)] = list
	}
	if len(claims) == 0 {
		return nil, nil
	}
	stored, err := w.view.Records(ctx, ranges(slices.Collect(maps.Keys(claims)), func(name string) lineage.Range {
		return lineage.Prefixed(declarationsOf(name))
	}), 0)
	for _, record := range stored {
		if _, restated := w.records[record.Key]; !restated {
			claims[nameOf(record.Key)] = append(claims[nameOf(record.Key)], record)
		}
	}
	return claims, err
}

// oldestFirst sorts dated claims so that the one that wins comes last.
func oldestFirst(claims []lineage.Record) []lineage.Record {
	slices.SortFunc(claims, func(a, b lineage.Record) int {
		x, _ := undated(a.Value)
		y, _ := undated(b.Value)
		return cmp.Or(cmp.Compare(x, y), cmp.Compare(a.Key, b.Key))
	})
	return claims
}

func (r *resource) count(node *lineage.Node, by int) {
	counts := r.Types
	if node.Virtual {
		counts = r.VirtualTypes
	}
	if counts[node.Type] += by; counts[node.Type] == 0 {
		delete(counts, node.Type)
	}
}

func (r *resource) lives() bool { return r.Declared || len(r.Types)+len(r.VirtualTypes) > 0 }

// ResourceInfo describes a resource.
type ResourceInfo struct {
	Name      string
	Type      string
	UpdatedAt time.Time
	// Types and VirtualTypes count its real and its virtual assets by type.
	Types, VirtualTypes map[string]int
}

// typeOr gives a resource that nobody typed the likeliest type: the scheme of
// its address, else whether anything real is in it.
func (r *resource) typeOr(name string) string {
	if scheme, _, ok := strings.Cut(name, lineage.RootMark); ok {
		return cmp.Or(r.Type, scheme)
	}
	if strings.HasPrefix(name, "#") && strings.HasSuffix(name, "#") {
		return cmp.Or(r.Type, "Virtual")
	}
	return cmp.Or(r.Type, "Unknown")
}

// Resources lists the resources by name. The list is read once, and shared.
func (r *Reader) Resources(ctx context.Context) ([]ResourceInfo, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.resources != nil {
		return r.resources, nil
	}
	records, err := r.Records(ctx, []lineage.Range{lineage.Prefixed(resourcePrefix)}, 0)
	if err != nil {
		return nil, err
	}
	list := []ResourceInfo{}
	for _, record := range records {
		name := record.Key[len(resourcePrefix):]
		stored, err := decodeResource(record.Value)
		if err != nil {
			return nil, err
		}
		if r.Caller.MayView(name) {
			list = append(list, ResourceInfo{name, stored.typeOr(name), stored.UpdatedAt, stored.Types, stored.VirtualTypes})
		}
	}
	r.resources = list
	return list, nil
}

// Facet counts the things that have one value.
type Facet struct {
	Value string
	Count int
}

// AssetTypes counts the real assets of each type, ordered by type.
func (r *Reader) AssetTypes(ctx context.Context) ([]Facet, error) {
	resources, err := r.Resources(ctx)
	counts := map[string]int{}
	for _, resource := range resources {
		for typ, n := range resource.Types {
			counts[typ] += n
		}
	}
	facets := make([]Facet, 0, len(counts))
	for _, typ := range slices.Sorted(maps.Keys(counts)) {
		facets = append(facets, Facet{typ, counts[typ]})
	}
	return facets, err
}
