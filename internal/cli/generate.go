package cli

import (
	"io"

	"github.com/spf13/cobra"

	"headwater/internal/generate"
)

func (a *app) generateCommand() *cobra.Command {
	var (
		out     output
		options generate.Options
	)
	cmd := &cobra.Command{
		Use: "generate", Short: "Make up a catalog of any size, for trials and benchmarks", Args: arguments(0, 0),
		Example: "  headwater generate --size 0.1 | headwater import - --import-source trial",
		RunE: func(cmd *cobra.Command, _ []string) error {
			write := generate.Native
			if out.chosen() == "openlineage" {
				write = generate.OpenLineage
			}
			return a.writeLong(&out, "generating", func(w io.Writer) error {
				return write(writerFunc(func(data []byte) (int, error) {
					if err := cmd.Context().Err(); err != nil {
						return 0, err
					}
					return w.Write(data)
				}), options)
			})
		},
	}
	out.addFlags(cmd.Flags(), "native", "openlineage")
	cmd.Flags().Float64Var(&options.Size, "size", 0.01, "1 is about a million assets")
	cmd.Flags().Uint64Var(&options.Seed, "seed", 1, "the same seed and size give the same catalog")
	return cmd
}
