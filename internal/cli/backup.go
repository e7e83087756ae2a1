package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/spf13/cobra"

	"headwater/internal/backup"
)

func (a *app) backupCommand() *cobra.Command {
	out := output{private: true}
	cmd := &cobra.Command{
		Use: "backup [FILE]", Short: "Dump the catalog with its history, filters and tokens", Args: arguments(0, 1),
		Long: `Dump the catalog with its history, filters and tokens, to a file or standard output.

With --server it is taken while serving. It holds the key that signs links, so keep it secret.`,
		RunE: a.run(existing, func(ctx context.Context, c *client, args []string) error {
			if len(args) > 0 {
				out.path = args[0]
			}
			return a.writeLong(&out, "backing up", func(w io.Writer) error { return c.download(ctx, "/backup", w) })
		}),
	}
	out.addFlags(cmd.Flags(), "backup")
	return cmd
}

func (a *app) restoreCommand() *cobra.Command {
	var verifyOnly bool
	cmd := &cobra.Command{
		Use: "restore FILE|-", Short: "Load a backup into an empty catalog, on either store", Args: arguments(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if args[0] == "-" {
				return a.restore(ctx, a.stdin(ctx), verifyOnly)
			}
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			return a.restore(ctx, file, verifyOnly)
		},
	}
	cmd.Flags().BoolVar(&verifyOnly, "verify-only", false, "only check that the backup is whole")
	return cmd
}

func (a *app) restore(ctx context.Context, dump io.Reader, verifyOnly bool) (err error) {
	bar := a.newProgress()
	dump = io.TeeReader(dump, bar.counting("reading", io.Discard))
	var summary backup.Summary
	done := "Restored the catalog at"
	if verifyOnly {
		done = "The backup is whole, and ends at"
		summary, err = backup.Verify(ctx, dump)
	} else {
		err = a.withClient(ctx, restoring, func(c *client) error {
			body, err := c.send(ctx, http.MethodPost, "/restore", dump, http.Header{"Content-Type": {backup.ContentType}, "Expect": {"100-continue"}})
			if err != nil {
				return err
			}
			defer body.Close()
			return json.NewDecoder(body).Decode(&summary)
		})
	}
	bar.end()
	if err == nil {
		_, err = fmt.Fprintf(a.Out, "%s revision %d.\n", done, summary.Head)
	}
	return err
}
