package auth

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"time"

	"headwater/internal/lineage"
)

// LinkLife is how long a signed link lasts.
const LinkLife = 15 * time.Minute

const (
	linkPurpose = "link"
	// maxInlineBytes keeps a link within the 8 kB that proxies commonly allow a request line.
	maxInlineBytes = 4000
	// storedMark starts a link whose content lies in the store. No base64 holds it.
	storedMark = "~"
)

var encoding = base64.RawURLEncoding

// link is what a signature vouches for.
type link struct {
	Grant   Grant  `json:"g"`
	Expires int64  `json:"e"`
	Payload []byte `json:"p"`
}

type baseURLKey struct{}

// WithBaseURL says what the URLs that are made for a request start with.
func WithBaseURL(ctx context.Context, base string) context.Context {
	return context.WithValue(ctx, baseURLKey{}, base)
}

func baseURL(ctx context.Context) string {
	base, _ := ctx.Value(baseURLKey{}).(string)
	return base
}

// EmbedURL is where a share is shown. The secret is in the fragment, which
// browsers send to no server, so it stays out of proxies' logs.
func EmbedURL(ctx context.Context, share Share) string {
	return baseURL(ctx) + "/embed#share=" + share.Secret
}

// ExportURL makes a link that gives a payload back, with the caller's rights, for LinkLife.
func (s *Service) ExportURL(ctx context.Context, filename string, payload []byte) (string, error) {
	grant := GrantOf(ctx)
	if err := Require(grant.Caller, lineage.Viewer); err != nil {
		return "", err
	}
	return s.linkURL(ctx, filename, link{grant, s.now().Add(LinkLife).Unix(), payload})
}

// ShareExportURL makes a link that lasts as long as a share does.
func (s *Service) ShareExportURL(ctx context.Context, share Share, filename string, payload []byte) (string, error) {
	expires := share.ExpiresAt
	if expires.IsZero() {
		expires = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)
	}
	return s.linkURL(ctx, filename, link{share.Grant, expires.Unix(), payload})
}

func (s *Service) linkURL(ctx context.Context, filename string, l link) (string, error) {
	key, err := s.signer(ctx)
	if err != nil {
		return "", err
	}
	content, err := json.Marshal(l)
	if err != nil {
		return "", fmt.Errorf("encode a link: %w", err)
	}
	message := encoding.EncodeToString(content)
	if len(message) > maxInlineBytes {
		stored := linkKey(time.Unix(l.Expires, 0), hashOf(message))
		if err := s.state.WriteState(ctx, []lineage.StateWrite{{Key: stored, Value: content}}); err != nil {
			return "", err
		}
		message = storedMark + strings.TrimPrefix(stored, linkPrefix)
	}
	return baseURL(ctx) + "/export/" + url.PathEscape(filename) + "?t=" + message + "." + key.sign(linkPurpose, message), nil
}

// linkKey orders stored links by their expiry, so that Sweep reads only the dead.
func linkKey(expires time.Time, hash string) string {
	return fmt.Sprintf("%s%012d-%s", linkPrefix, expires.Unix(), hash)
}

// OpenLink checks the parameter t of a link, and gives its payload and the rights to act with.
func (s *Service) OpenLink(ctx context.Context, signed string) ([]byte, Grant, error) {
	l, err := s.readLink(ctx, signed)
	if err != nil {
		return nil, Grant{}, err
	}
	if s.expired(time.Unix(l.Expires, 0)) {
		return nil, Grant{}, linkExpired()
	}
	lives, err := s.tokenLives(ctx, l.Grant)
	if lives && l.Grant.Shared() {
		_, lives, err = s.liveShare(ctx, l.Grant.ShareID)
	}
	if err != nil {
		return nil, Grant{}, err
	}
	if !lives {
		return nil, Grant{}, lineage.Errorf(lineage.Forbidden, "the token or share that made this link has ended")
	}
	return l.Payload, l.Grant, nil
}

func linkExpired() error {
	return lineage.Errorf(lineage.Forbidden, "this link has expired; ask for a new one")
}

func (s *Service) readLink(ctx context.Context, signed string) (link, error) {
	message, signature, _ := strings.Cut(signed, ".")
	ok, err := s.signed(ctx, linkPurpose, message, signature)
	if err != nil {
		return link{}, err
	}
	if !ok {
		return link{}, lineage.Errorf(lineage.Forbidden, "this link was changed or cut short, or is from another catalog")
	}
	var content []byte
	if name, stored := strings.CutPrefix(message, storedMark); stored {
		content, err = s.readOne(ctx, linkPrefix+name)
	} else {
		content, err = encoding.DecodeString(message)
	}
	if err != nil {
		return link{}, err
	}
	if content == nil {
		return link{}, linkExpired()
	}
	var l link
	if err := json.Unmarshal(content, &l); err != nil {
		return link{}, fmt.Errorf("read a link: %w", err)
	}
	return l, nil
}
