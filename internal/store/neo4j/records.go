package neo4j

import (
	"context"
	"slices"
	"strings"

	"headwater/internal/lineage"
)

var entriesInRows = inRows("[n.key, n.value]", 50)

// inRanges returns the keys and values of the first nodes in sorted ranges, in order.
func inRanges(label string) string {
	return `UNWIND $ranges AS r CALL (r) {
		MATCH (n:` + label + `) USING INDEX SEEK n:` + label + `(key) WHERE n.key >= r[0] AND n.key < r[1]
		RETURN n ORDER BY n.key LIMIT $limit }
		WITH n LIMIT $limit ` + entriesInRows
}

var (
	recordsQuery     = defineView("records", inRanges("HwRecord"))
	pastRecordsQuery = defineView("past records", earliestPast("HwPastRecord")+entriesInRows)
)

// entry is a record's version or a state entry, as stored.
type entry struct {
	key   string
	stamp uint64
	body  []byte
}

func decodeEntries(items []any) ([]entry, error) {
	entries := make([]entry, len(items))
	for i, item := range items {
		pair := as[row](item)
		stamp, body, err := unstamp(pair[1])
		if err != nil {
			return nil, err
		}
		entries[i] = entry{as[string](pair[0]), stamp, body}
	}
	return entries, nil
}

// scan reads ranges a page at a time, until keep has let limit entries through.
// read runs a query that inRanges made.
func scan(ranges []lineage.Range, limit int, read func(params) ([]row, error), keep func([]entry) ([]entry, error)) ([]entry, error) {
	ranges = slices.SortedFunc(slices.Values(ranges), func(a, b lineage.Range) int { return strings.Compare(a.Start, b.Start) })
	ranges = slices.DeleteFunc(ranges, func(r lineage.Range) bool { return r.Start >= r.End })
	size := keysPerStatement
	if limit > 0 {
		size = min(size, limit)
	}
	var kept []entry
	for ; len(ranges) > 0; size = min(4*size, keysPerStatement) {
		asked := ranges[:min(len(ranges), keysPerStatement)]
		rows, err := read(params{"limit": size, "ranges": mapped(asked, func(r lineage.Range) any { return []string{r.Start, r.End} })})
		if err != nil {
			return nil, err
		}
		page, err := decodeEntries(flatten(rows))
		if err != nil {
			return nil, err
		}
		if len(page) < size {
			ranges = ranges[len(asked):]
		} else {
			ranges = after(ranges, page[size-1].key)
		}
		if page, err = keep(page); err != nil {
			return nil, err
		}
		if kept = append(kept, page...); limit > 0 && len(kept) >= limit {
			return kept[:limit], nil
		}
	}
	return kept, nil
}

// after cuts sorted ranges down to what follows a key.
func after(ranges []lineage.Range, key string) []lineage.Range {
	next := key + "\x00"
	for len(ranges) > 0 && ranges[0].End <= next {
		ranges = ranges[1:]
	}
	if len(ranges) > 0 {
		ranges[0].Start = max(ranges[0].Start, next)
	}
	return ranges
}

func (v view) Records(ctx context.Context, ranges []lineage.Range, limit int) ([]lineage.Record, error) {
	entries, err := scan(ranges, limit,
		func(p params) ([]row, error) { return v.read(ctx, recordsQuery, p) },
		func(page []entry) ([]entry, error) { return v.liveRecords(ctx, page) })
	if err != nil {
		return nil, err
	}
	return mapped(entries, func(e entry) lineage.Record { return lineage.Record{Key: e.key, Value: e.body} }), nil
}

// liveRecords turns newest versions into those that are live at the revision.
func (v view) liveRecords(ctx context.Context, entries []entry) ([]entry, error) {
	var newer []string
	places := map[string]int{}
	for i, e := range entries {
		if e.stamp > uint64(v.rev) {
			newer, places[e.key] = append(newer, e.key), i
		}
	}
	err := readEach(ctx, v, pastRecordsQuery, newer, params{}, func(r row) error {
		past, err := decodeEntries(r)
		for _, e := range past {
			entries[places[e.key]] = e
		}
		return err
	})
	return slices.DeleteFunc(entries, func(e entry) bool { return e.stamp > uint64(v.rev) || len(e.body) == 0 }), err
}
