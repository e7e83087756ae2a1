// Package table writes answers as rows: CSV, JSON Lines and Excel workbooks. An
// export holds every row of its answer, whole, or it fails.
package table

import (
	"context"

	"headwater/internal/catalog"
	"headwater/internal/lineage"
)

// column describes one column. Its name is the API's, and its title is for people.
type column struct {
	name, title string
	width       float64
}

// rowWriter takes the cells of each row in the order of its columns.
type rowWriter interface {
	// text takes "" for a null.
	text(string)
	number(int)
	flag(bool)
	owners([]lineage.Owner)
	endRow() error
	// finish writes what is buffered.
	finish() error
}

// ownerBatch is how many rows share one read of their owners.
const ownerBatch = 20_000

// writeRows writes count rows, each of which is about an asset. Owners are read
// only for the assets that are marked as having any.
func writeRows(ctx context.Context, out rowWriter, r *catalog.Reader, count int,
	asset func(i int) *lineage.Node, cells func(i int, owners []lineage.Owner),
) error {
	var owned []*lineage.Node
	for start := 0; start < count; start += ownerBatch {
		end := min(start+ownerBatch, count)
		owned = owned[:0]
		for i := start; i < end; i++ {
			if n := asset(i); n.Marks&lineage.HasOwners != 0 {
				owned = append(owned, n)
			}
		}
		details, err := describe(ctx, r, owned)
		for i := start; i < end && err == nil; i++ {
			var owners []lineage.Owner
			if asset(i).Marks&lineage.HasOwners != 0 {
				owners, details = details[0].Owners, details[1:]
			}
			cells(i, owners)
			err = out.endRow()
		}
		if err != nil {
			return err
		}
	}
	return out.finish()
}

func describe(ctx context.Context, r *catalog.Reader, nodes []*lineage.Node) ([]catalog.Description, error) {
	if err := ctx.Err(); err != nil || len(nodes) == 0 {
		return nil, err
	}
	return r.Details(ctx, nodes)
}
