package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"headwater/internal/auth"
)

var roleNames = []string{"viewer", "editor", "admin"}

type token struct {
	Name      string     `json:"name"`
	Role      string     `json:"role"`
	Resources []string   `json:"resources"`
	ExpiresAt *time.Time `json:"expiresAt"`
}

const (
	tokensQuery         = `query { tokens { name role resources expiresAt } }`
	createTokenMutation = `mutation($name: String!, $role: Role!, $resources: [String!], $expiresAt: Time) {
		createToken(name: $name, role: $role, resources: $resources, expiresAt: $expiresAt) { secret } }`
)

func (a *app) tokenCommand() *cobra.Command {
	revoke := &cobra.Command{
		Use: "revoke NAME", Short: "End a token, and the links and shares made with it", Args: arguments(1, 1),
		RunE: a.run(existing, func(ctx context.Context, c *client, args []string) error {
			err := c.graphql(ctx, `mutation($name: String!) { revokeToken(name: $name) }`, object{"name": args[0]}, new(string))
			if err == nil {
				a.notef("Revoked %s.", args[0])
			}
			return err
		}),
	}
	reset := &cobra.Command{
		Use: "turn-off-sign-in", Short: "Revoke every token, so that the server next starts with no sign-in", Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.turnOffSignIn(cmd.Context()) },
	}
	return group("token", "Create, list and revoke API tokens", a.createTokenCommand(), a.listTokensCommand(), revoke, reset)
}

func (a *app) createTokenCommand() *cobra.Command {
	var (
		role      = "viewer"
		resources []string
		expires   string
	)
	cmd := &cobra.Command{
		Use: "create NAME", Short: "Print the secret of a new token; the first token turns sign-in on", Args: arguments(1, 1),
		Example: "  headwater token create ops --role admin\n  headwater token create finance --resources dwh,bi --expires 90d",
		RunE: a.run(creating, func(ctx context.Context, c *client, args []string) (err error) {
			variables := object{"name": args[0], "role": strings.ToUpper(role), "resources": resources}
			if expires != "" {
				if variables["expiresAt"], err = parseMoment(expires, 1); err != nil {
					return fmt.Errorf("--expires: %w", err)
				}
			}
			var made struct{ Secret string }
			if err := c.graphql(ctx, createTokenMutation, variables, &made); err != nil {
				return err
			}
			a.notef("Created the %s token %s. Its secret is shown only this once; the server now needs sign-in.", role, args[0])
			_, err = fmt.Fprintln(a.Out, clean(made.Secret))
			return err
		}),
	}
	cmd.Flags().Var(choice(&role, roleNames...), "role", "viewers read, editors import, administrators do the rest")
	cmd.Flags().StringSliceVar(&resources, "resources", nil, "the only `RESOURCES` that it may view (default: all)")
	cmd.Flags().StringVar(&expires, "expires", "", "`WHEN` it ends: 90d, a date or a time (default: never)")
	return cmd
}

func (a *app) listTokensCommand() *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use: "list", Short: "List the tokens, without their secrets", Args: arguments(0, 0),
		RunE: a.run(existing, func(ctx context.Context, c *client, _ []string) error {
			var tokens []token
			if err := c.graphql(ctx, tokensQuery, nil, &tokens); err != nil {
				return err
			}
			rows := newTable("Name", "Role", "Resources", "Expires")
			for _, t := range tokens {
				resources, expires := strings.Join(t.Resources, ", "), "never"
				if t.Resources == nil {
					resources = "(all)"
				} else if resources == "" {
					resources = "(none)"
				}
				if t.ExpiresAt != nil {
					expires = t.ExpiresAt.UTC().Format(time.RFC3339)
				}
				rows.add(t.Name, words(t.Role), resources, expires)
			}
			return a.show(&out, tokens, rows.writeText)
		}),
	}
	out.addFlags(cmd.Flags(), "table", "json")
	return cmd
}

func (a *app) turnOffSignIn(ctx context.Context) error {
	if err := a.target.settle(); err != nil {
		return err
	}
	if a.target.server != "" {
		return errors.New("sign-in cannot be turned off through a server; give --data or --neo4j-uri")
	}
	store, err := a.openStore(ctx, existing)
	if err != nil {
		return err
	}
	if err := errors.Join(auth.New(store).TurnOff(ctx), store.Close()); err != nil {
		return err
	}
	a.notef("Every token is revoked. A server that starts from now on has no sign-in, and listens only on loopback.")
	return nil
}
