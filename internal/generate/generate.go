// Package generate makes up a data estate of any size, for benchmarks and
// trials. The same options give the same bytes, in constant memory.
//
// Size 1 is 50 domains of 30 layers of 400 tables, about a million assets and
// 2.2 million flows in all. From size 0.02 up, a multiple of 0.02 only changes
// the number of domains, so the same trace can be timed in catalogs of two sizes.
package generate

import (
	"io"
	"math"

	"headwater/internal/exporter/native"
	"headwater/internal/lineage"
)

// MaxSize is a billion assets.
const MaxSize = 1000

// Hub is the id of the table that every other table depends on.
const Hub = warehouse + "/shared/reference/calendar"

// Options chooses an estate.
type Options struct {
	// Size is in millions of assets.
	Size float64
	Seed uint64
}

func (o Options) estate() (estate, error) {
	if !(o.Size > 0 && o.Size <= MaxSize) {
		return estate{}, lineage.Errorf(lineage.BadUserInput, "the size is %v, and must be above 0 and at most %d", o.Size, MaxSize)
	}
	tablesPerLayer := max(int(math.Round(o.Size*domainsPerSize*fullWidth)), minWidth)
	domains := (tablesPerLayer + fullWidth - 1) / fullWidth
	return estate{seed: o.Seed, domains: domains, width: tablesPerLayer / domains}, nil
}

// Native writes the estate as native JSON Lines.
func Native(w io.Writer, o Options) error {
	e, err := o.estate()
	if err != nil {
		return err
	}
	watched := &watchedWriter{Writer: w}
	out := native.NewWriter(watched)
	s := newStater(out)
	for t := range e.tables {
		if s.table(t); watched.failed {
			break
		}
	}
	return out.Flush()
}

// watchedWriter lets a long run end as soon as its reader has gone.
type watchedWriter struct {
	io.Writer
	failed bool
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.failed = err != nil
	return n, err
}

// Facts states the estate to a sink. An asset comes before its children and the flows into it.
func Facts(to lineage.Sink, o Options) error {
	e, err := o.estate()
	if err != nil {
		return err
	}
	s := newStater(to)
	for t := range e.tables {
		s.table(t)
	}
	return nil
}
