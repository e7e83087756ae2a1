package server

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"headwater/internal/auth"
	"headwater/internal/ingest"
	"headwater/internal/lineage"
)

const anyOrigin = "*"

// Config says how to serve. Only Limits must be set.
type Config struct {
	Limits    lineage.Limits
	Retention ingest.Retention
	Log       zerolog.Logger
	// SlowRequest is the time from which a trace is logged as slow; 0 logs none.
	SlowRequest time.Duration

	// AdminToken, if set, is the secret of the first administrator's token.
	AdminToken string
	OIDC       *auth.OIDC
	// AllowAnyone lets other machines reach a server that has no sign-in.
	AllowAnyone bool
	// Trusted makes every caller lineage.Local. It is for a process that holds
	// the store itself and calls the handler with no listener.
	Trusted bool

	// PublicURL starts the URLs in answers. If empty, each request's Host does.
	PublicURL string
	// CORSOrigins may call the API from a browser, and FrameAncestors may frame /embed.
	CORSOrigins, FrameAncestors []string

	// PlainLists turns the API's fast list writer off, to compare the two.
	PlainLists bool
}

func (c *Config) allowsOrigin(origin string) bool {
	return slices.Contains(c.CORSOrigins, origin) || slices.Contains(c.CORSOrigins, anyOrigin)
}

// normalize checks the config, and spells its origins as browsers do.
func (c *Config) normalize() (err error) {
	if c.CORSOrigins, err = parseOrigins("--cors-origins", c.CORSOrigins, false); err != nil {
		return err
	}
	if c.FrameAncestors, err = parseOrigins("--frame-ancestors", c.FrameAncestors, true); err != nil {
		return err
	}
	if c.PublicURL = strings.TrimRight(c.PublicURL, "/"); c.PublicURL != "" {
		if _, ok := parseWebURL(c.PublicURL); !ok {
			return lineage.Errorf(lineage.BadUserInput, "--public-url must look like https://lineage.example.com")
		}
	}
	return nil
}

func parseOrigins(flag string, given []string, subdomains bool) ([]string, error) {
	var origins []string
	for _, text := range given {
		text = strings.ToLower(strings.TrimRight(strings.TrimSpace(text), "/"))
		if text != anyOrigin {
			u, ok := parseWebURL(text)
			if !ok || u.Path != "" || strings.ContainsAny(u.Host, `;,'"`) || !subdomains && strings.Contains(u.Host, "*") {
				return nil, lineage.Errorf(lineage.BadUserInput, "%s: %q is not an origin such as https://bi.example.com", flag, text)
			}
			text = strings.TrimSuffix(text, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
		}
		origins = append(origins, text)
	}
	return origins, nil
}

func parseWebURL(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	return u, err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.User == nil && !strings.ContainsAny(text, "?#")
}
