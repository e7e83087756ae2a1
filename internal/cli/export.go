package cli

import (
	"context"
	"io"
	"net/url"
	"strconv"

	"github.com/spf13/cobra"
)

func (a *app) exportCommand() *cobra.Command {
	var (
		out            output
		revision, mode string
		controlFlow    bool
		mappings       []string
	)
	cmd := &cobra.Command{
		Use: "export", Short: "Write the whole catalog as native JSON Lines or an EDC zip", Args: arguments(0, 0),
		Example: `  headwater export --output catalog.jsonl
  headwater export --format edc --mode detailed --map postgres://db:5432=DWH --output edc.zip`,
		RunE: a.run(existing, func(ctx context.Context, c *client, _ []string) error {
			query := url.Values{
				"format": {out.chosen()}, "atRevision": {revision},
				"mode": {mode}, "controlFlow": {strconv.FormatBool(controlFlow)}, "map": mappings,
			}
			return a.writeLong(&out, "exporting", func(w io.Writer) error { return c.download(ctx, "/catalog?"+query.Encode(), w) })
		}),
	}
	flags := cmd.Flags()
	out.addFlags(flags, "native", "edc")
	flags.StringVar(&revision, "at-revision", "", "export the catalog as it was at this `REVISION`")
	flags.Var(choice(&mode, "standard", "detailed", "context"), "mode", "edc: how much of each process to keep (default standard)")
	flags.BoolVar(&controlFlow, "with-control-flow", false, "edc: also write control flows")
	flags.Var(names(&mappings), "map", "edc: `OURS=THEIRS` pairs of resource names; other resources become connections")
	return cmd
}
