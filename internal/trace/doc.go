// Package trace answers every question that needs a walk over the lineage
// graph: traces, impact sets, paths, overviews, summaries and transformation
// logic. It asks a store for edges and applies all the rules itself, so every
// store gives the same answers. docs/tracing.md states the rules.
package trace
