package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
)

type stitchReport struct {
	Stitches   []stitchRow     `json:"stitches"`
	Unresolved []unresolvedRow `json:"unresolved"`
}

type stitchRow struct {
	Alias      string `json:"alias"`
	Target     string `json:"target"`
	IgnoreCase bool   `json:"ignoreCase"`
	Matched    int    `json:"matched"`
	Unmatched  int    `json:"unmatched"`
}

type assetID struct {
	ID string `json:"id"`
}

type unresolvedRow struct {
	Asset  assetID `json:"asset"`
	UsedBy struct {
		TotalCount int `json:"totalCount"`
	} `json:"usedBy"`
	Suggestions []assetID `json:"suggestions"`
}

const (
	stitchesQuery = `query($after: String) { stitchReport { rows: stitches(after: $after) {
		` + pageInfo + ` nodes { alias target ignoreCase matched unmatched } } } }`
	unresolvedQuery = `query($after: String) { stitchReport { rows: unresolved(after: $after) {
		` + pageInfo + ` nodes { asset { id } usedBy { totalCount } suggestions { id } } } } }`
)

func (a *app) stitchCommand() *cobra.Command {
	var (
		ignoreCase bool
		out        output
	)
	add := &cobra.Command{
		Use: "add ALIAS TARGET", Short: "Say that what lies under ALIAS is what lies under TARGET", Args: arguments(2, 2),
		Example: "  headwater stitch add '#warehouse#' postgres://db:5432/dwh --ignore-case",
		RunE: a.run(creating, func(ctx context.Context, c *client, args []string) error {
			input := object{"alias": args[0], "target": args[1], "ignoreCase": ignoreCase}
			return a.mutate(ctx, c, `mutation($input: StitchInput!) { addStitch(input: $input) `, object{"input": input}, "Stitched "+args[0]+" to "+args[1])
		}),
	}
	add.Flags().BoolVar(&ignoreCase, "ignore-case", false, "match names in any letter case")
	remove := &cobra.Command{
		Use: "remove ALIAS", Short: "Undo a stitch", Args: arguments(1, 1),
		RunE: a.run(existing, func(ctx context.Context, c *client, args []string) error {
			return a.mutate(ctx, c, `mutation($alias: ID!) { removeStitch(alias: $alias) `, object{"alias": args[0]}, "Removed the stitch of "+args[0])
		}),
	}
	report := &cobra.Command{
		Use: "report", Short: "List the stitches, and what is still unresolved with its likely matches", Args: arguments(0, 0),
		RunE: a.run(existing, func(ctx context.Context, c *client, _ []string) (err error) {
			var r stitchReport
			if r.Stitches, err = stitchRows[stitchRow](ctx, c, stitchesQuery); err != nil {
				return err
			}
			if r.Unresolved, err = stitchRows[unresolvedRow](ctx, c, unresolvedQuery); err != nil {
				return err
			}
			return a.show(&out, r, r.write)
		}),
	}
	out.addFlags(report.Flags(), "table", "json")
	return group("stitch", "Join assets that different sources name differently", add, remove, report)
}

func stitchRows[T any](ctx context.Context, c *client, query string) ([]T, error) {
	return allPages(func(after any) (page[T], error) {
		var reply struct{ Rows page[T] }
		err := c.graphql(ctx, query, object{"after": after}, &reply)
		return reply.Rows, err
	})
}

func (r stitchReport) write(w io.Writer) {
	stitches := newTable("Alias", "Target", "Ignore case", "Matched", "Unmatched")
	for _, s := range r.Stitches {
		stitches.add(s.Alias, s.Target, s.IgnoreCase, s.Matched, s.Unmatched)
	}
	unresolved := newTable("Unresolved", "Used by", "Likely matches")
	for _, u := range r.Unresolved {
		var ids []string
		for _, suggestion := range u.Suggestions {
			ids = append(ids, suggestion.ID)
		}
		unresolved.add(u.Asset.ID, u.UsedBy.TotalCount, strings.Join(ids, ", "))
	}
	for _, rows := range []*table{stitches, unresolved} {
		if len(*rows) > 1 {
			rows.writeText(w)
			fmt.Fprintln(w)
		}
	}
	fmt.Fprintf(w, "Stitches: %d. Unresolved assets: %d.\n", len(r.Stitches), len(r.Unresolved))
}
