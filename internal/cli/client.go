package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"headwater/internal/auth"
	"headwater/internal/server"
)

const (
	// tries is how often a read is asked of a server that says it is overloaded.
	tries          = 3
	retryPause     = time.Second
	maxRefusalSize = 8 << 20
)

// client calls the routes.
type client struct {
	transport http.RoundTripper
	base      string
	token     string
	// retries says that a busy server is worth waiting for.
	retries bool
}

// withClient calls use with a client of the target, whose store it closes afterwards.
func (a *app) withClient(ctx context.Context, may intent, use func(*client) error) error {
	if err := a.target.settle(); err != nil {
		return err
	}
	if a.target.server != "" {
		c, err := a.remoteClient(a.target.server)
		if err != nil {
			return err
		}
		return use(c)
	}
	store, err := a.openStore(ctx, may)
	if err != nil {
		return err
	}
	limits := a.limits
	limits.Rate = 0
	handler, err := server.New(ctx, store, server.Config{Limits: limits, Trusted: true, Log: a.faultLog()})
	if err == nil {
		local := &inProcess{handler: handler}
		err = use(&client{transport: local, base: "http://localhost"})
		local.running.Wait()
	}
	if closeErr := store.Close(); closeErr != nil {
		return closeErr
	}
	return err
}

func (a *app) remoteClient(address string) (*client, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" {
		return nil, errors.New("--server must look like http://127.0.0.1:8080, with no user or password")
	}
	for _, limit := range limitFlags(&a.limits) {
		if a.target.typed[limit.name] {
			return nil, fmt.Errorf("--%s has no effect on a server; give it to `headwater serve`", limit.name)
		}
	}
	token, err := a.secret("token", a.target.tokenFile)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DisableCompression = auth.IsLoopback(u.Hostname())
	base := strings.TrimSuffix(strings.TrimRight(address, "/"), "/graphql")
	return &client{transport: transport, base: base, token: strings.TrimSpace(token), retries: true}, nil
}

// send gives the body of a reply that is a success, and turns any other into an error.
// It follows no redirect, which would drop the body or take the token elsewhere.
func (c *client) send(ctx context.Context, method, path string, body io.Reader, header http.Header) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, body)
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header
	}
	request.Header.Set("User-Agent", "headwater")
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("no answer from %s: %w", c.base, err)
	}
	if response.StatusCode/100 == 2 {
		return response.Body, nil
	}
	defer response.Body.Close()
	refused := &refusal{busy: response.Header.Get("Retry-After") != ""}
	if json.NewDecoder(io.LimitReader(response.Body, maxRefusalSize)).Decode(&refused.Failure) != nil || len(refused.Errors) == 0 {
		return nil, fmt.Errorf("%s answered %s; is that Headwater's address?", c.base, response.Status)
	}
	return nil, refused
}

// read is send for a request that changes nothing, and so may be sent again.
func (c *client) read(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	for try := 1; ; try++ {
		reply, err := c.send(ctx, method, path, bytes.NewReader(body), jsonHeader())
		if refused := new(refusal); !errors.As(err, &refused) || !refused.busy || !c.retries || try == tries {
			return reply, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(retryPause):
		}
	}
}

func jsonHeader() http.Header { return http.Header{"Content-Type": {"application/json"}} }

// object is a GraphQL input object, or a request's variables.
type object map[string]any

// graphql runs a document that selects one field, and decodes that field's value.
func (c *client) graphql(ctx context.Context, document string, variables object, into any) error {
	request, err := json.Marshal(object{"query": document, "variables": variables})
	if err != nil {
		return err
	}
	var body io.ReadCloser
	if strings.HasPrefix(document, "mutation") {
		body, err = c.send(ctx, http.MethodPost, "/graphql", bytes.NewReader(request), jsonHeader())
	} else {
		body, err = c.read(ctx, http.MethodPost, "/graphql", request)
	}
	if err != nil {
		return err
	}
	defer body.Close()
	var reply struct {
		server.Failure
		Data map[string]json.RawMessage
	}
	if err := json.NewDecoder(body).Decode(&reply); err != nil {
		return fmt.Errorf("read the answer from %s: %w", c.base, err)
	}
	if len(reply.Errors) > 0 {
		return &refusal{Failure: reply.Failure}
	}
	for _, field := range reply.Data {
		if string(field) != "null" {
			return json.Unmarshal(field, into)
		}
	}
	return fmt.Errorf("%s gave an empty answer; is that Headwater's address?", c.base)
}

// download copies a reply. One that the server cuts short is an error.
func (c *client) download(ctx context.Context, path string, to io.Writer) error {
	body, err := c.read(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	if _, err = io.Copy(to, body); errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the answer was cut short, so the output is not whole; the server's log says why")
	}
	return err
}

// downloadLink fetches a signed link from the address that we know the server by, which may not be its public one.
func (c *client) downloadLink(ctx context.Context, link string, to io.Writer) error {
	start := strings.LastIndex(link, "/export/")
	if start < 0 {
		return errors.New("the server gave no link to the export")
	}
	return c.download(ctx, link[start:], to)
}

// page is one page of a GraphQL connection.
type page[T any] struct {
	Nodes    []T
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

const pageInfo = `pageInfo { hasNextPage endCursor }`

// allPages gathers a connection, given how to fetch the page after a cursor, which is nil at first.
func allPages[T any](fetch func(after any) (page[T], error)) ([]T, error) {
	all := []T{}
	for after := any(nil); ; {
		p, err := fetch(after)
		if err != nil {
			return nil, err
		}
		if all = append(all, p.Nodes...); !p.PageInfo.HasNextPage {
			return all, nil
		}
		after = p.PageInfo.EndCursor
	}
}

// run makes a command's function from one that needs a client.
func (a *app) run(may intent, do func(ctx context.Context, c *client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return a.withClient(cmd.Context(), may, func(c *client) error { return do(cmd.Context(), c, args) })
	}
}
