package faults

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"headwater/internal/store/neo4j"
	"headwater/internal/store/neo4jtest"
)

var (
	full    = os.Getenv("HEADWATER_TRIALS") == "full"
	program = os.Getenv("HEADWATER_TRIAL_BINARY")
)

// sized chooses between the size for every run and the one that the docs report.
func sized[T any](small, large T) T {
	if full {
		return large
	}
	return small
}

func TestMain(m *testing.M) {
	if err := run(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(m *testing.M) error {
	if program == "" {
		dir, err := os.MkdirTemp("", "headwater-trials-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		program = filepath.Join(dir, "headwater")
		if output, err := exec.Command("go", "build", "-o", program, "headwater/cmd/headwater").CombinedOutput(); err != nil {
			return fmt.Errorf("building the program: %w\n%s", err, output)
		}
	}
	m.Run()
	if database != nil {
		return database.Close()
	}
	return nil
}

// database is the package's own Neo4j, since the trials stop and kill it.
var (
	database      *neo4jtest.Server
	startDatabase = sync.OnceValue(func() (err error) {
		database, err = neo4jtest.Start(context.Background(), sized(neo4jtest.Options{}, neo4jtest.Options{HeapMB: 2048, PageCacheMB: 1024, FullSpeed: true}))
		return err
	})
)

// site is a store, as the variables that lead a process to it.
type site []string

func folderSite(dir string) site { return site{"HEADWATER_DATA=" + dir} }

// neo4jSite shortens the lease, which a trial would otherwise spend its time waiting for.
func neo4jSite(uri string) site {
	return site{"HEADWATER_NEO4J_URI=" + uri, "HEADWATER_NEO4J_LEASE=" + sized("1s", "3s")}
}

func emptyNeo4j(t *testing.T) neo4j.Config {
	t.Helper()
	err := startDatabase()
	if errors.Is(err, neo4jtest.ErrNoServer) && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	must(t, err)
	must(t, neo4jtest.Erase(t.Context(), database.Config()))
	return database.Config()
}

func eachStore(t *testing.T, trial func(*testing.T, site)) {
	t.Run("embedded", func(t *testing.T) { trial(t, folderSite(t.TempDir())) })
	t.Run("neo4j", func(t *testing.T) { trial(t, neo4jSite(emptyNeo4j(t).URI)) })
}

func cypher(t *testing.T, statement string, params map[string]any) [][]any {
	t.Helper()
	rows, err := neo4jtest.Cypher(t.Context(), database.Config(), statement, params)
	must(t, err)
	return rows
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// patience is long because it only ends a trial that has failed.
const patience = 2 * time.Minute

// eventually tries until there is no error, and gives the time that took.
func eventually(t *testing.T, try func() error) time.Duration {
	t.Helper()
	start := time.Now()
	for err := try(); err != nil; err = try() {
		if time.Since(start) > patience {
			t.Fatalf("still, after %v: %v", patience, err)
		}
		time.Sleep(20 * time.Millisecond)
	}
	return time.Since(start).Round(time.Millisecond)
}

// repeat runs each of the steps over and over, side by side, until it fails or
// stop is called. Stop gives their errors.
func repeat(steps ...func() error) (stop func() []error) {
	ctx, cancel := context.WithCancel(context.Background())
	errs := make([]error, len(steps))
	var running sync.WaitGroup
	for i, step := range steps {
		running.Go(func() {
			for errs[i] == nil && ctx.Err() == nil {
				errs[i] = step()
			}
		})
	}
	return func() []error {
		cancel()
		running.Wait()
		return errs
	}
}
