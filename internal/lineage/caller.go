package lineage

import (
	"context"
	"slices"
)

// Role says what a caller may do. Each role includes those before it.
type Role uint8

// The roles.
const (
	Viewer Role = iota + 1
	Editor
	Admin
)

var roleNames = []string{"", "VIEWER", "EDITOR", "ADMIN"}

func (r Role) String() string { return roleNames[r] }

// ParseRole reads a role's name in any letter case.
func ParseRole(name string) (Role, bool) {
	i := indexFold(roleNames, name)
	return Role(max(i, 0)), i > 0
}

// Caller is who is asking. The zero Caller may do and view nothing.
type Caller struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Resources are the only ones that the caller may view. Nil means all, and empty none.
	Resources []string `json:"resources"`
}

// Local is the caller where no sign-in is set up.
var Local = Caller{Name: "local", Role: Admin}

// ViewsAll reports whether no resource is kept from the caller.
func (c Caller) ViewsAll() bool { return c.Role != 0 && c.Resources == nil }

// MayView reports whether the caller may view a resource.
func (c Caller) MayView(resource string) bool {
	return c.ViewsAll() || c.Role != 0 && slices.Contains(c.Resources, resource)
}

type callerKey struct{}

// WithCaller puts the caller in a request's context.
func WithCaller(ctx context.Context, c Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// CallerOf gives a request's caller, or the zero Caller if nobody signed in.
func CallerOf(ctx context.Context) Caller {
	c, _ := ctx.Value(callerKey{}).(Caller)
	return c
}
