package server

import (
	"net/http"
	"net/url"
	"strings"

	"headwater/internal/auth"
	"headwater/internal/lineage"
)

// checkSite keeps other web sites from a server that has no sign-in. A page can
// make a browser call loopback outright, which Origin shows, or by pointing its
// own name there, which Host shows.
func (s *Server) checkSite(r *http.Request) error {
	host := (&url.URL{Host: r.Host}).Hostname()
	origin := r.Header.Get("Origin")
	hostOK := s.config.AllowAnyone || auth.IsLoopback(host)
	originOK := origin == "" || s.ownOrigin(r, origin) || s.config.allowsOrigin(origin)
	if hostOK && originOK {
		return nil
	}
	if required, err := s.auth.Required(r.Context()); required {
		return err
	}
	if !hostOK {
		return lineage.Errorf(lineage.Forbidden, "no sign-in is set up, so this server answers only as localhost or 127.0.0.1")
	}
	return lineage.Errorf(lineage.Forbidden, "a page from another site may call this server only if --cors-origins lists it")
}

func (s *Server) ownOrigin(r *http.Request, origin string) bool {
	_, host, _ := strings.Cut(origin, "://")
	return strings.EqualFold(host, r.Host) || s.config.AllowAnyone && strings.HasPrefix(s.config.PublicURL+"/", origin+"/")
}

// crossOrigin sets the CORS headers, and reports whether that answered the request.
func (s *Server) crossOrigin(x *exchange, r *http.Request) (answered bool) {
	origin, header := r.Header.Get("Origin"), x.Header()
	if len(s.config.CORSOrigins) > 0 {
		header.Add("Vary", "Origin")
	}
	if origin == "" {
		return false
	}
	allowed := s.config.allowsOrigin(origin)
	if allowed {
		header.Set("Access-Control-Allow-Origin", origin)
		header.Set("Access-Control-Expose-Headers", "Content-Disposition, Retry-After, "+requestIDHeader)
	}
	if r.Method != http.MethodOptions {
		return false
	}
	x.route = "preflight"
	if !allowed {
		x.fail(r, lineage.Errorf(lineage.Forbidden, "this origin is not in --cors-origins"))
		return true
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST")
	// GraphQL clients send headers of their own, and the origin is trusted.
	header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	header.Set("Access-Control-Max-Age", "600")
	x.WriteHeader(http.StatusNoContent)
	return true
}

// baseURL is the server's address as the caller knows it. A forged header
// changes only the links that the forger is given.
func (s *Server) baseURL(r *http.Request) string {
	switch {
	case s.config.PublicURL != "":
		return s.config.PublicURL
	case r.TLS != nil, r.Header.Get("X-Forwarded-Proto") == "https":
		return "https://" + r.Host
	default:
		return "http://" + r.Host
	}
}
