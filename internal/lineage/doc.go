// Package lineage is Headwater's vocabulary: what sources state (facts), the
// graph derived from that (nodes and edges), filters, callers, limits, errors
// and the interfaces of a store. It imports no other Headwater package.
package lineage
