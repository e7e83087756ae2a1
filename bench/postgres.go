package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/jackc/pgx/v5"

	"headwater/internal/lineage"
)

// barePostgres is the catalog in two tables with covering indexes.
type barePostgres struct {
	ctx  context.Context
	conn *pgx.Conn
}

// OFFSET 0 keeps each step an index look-up, whatever the planner guesses of the recursion.
const (
	postgresWalk = `
		WITH RECURSIVE walk(key) AS (
			SELECT key FROM asset WHERE id = $1
			UNION
			SELECT f.target FROM walk, LATERAL (SELECT target FROM flow WHERE source = walk.key AND kind <= $2 OFFSET 0) f)`
	postgresTrace = postgresWalk + `
		SELECT * FROM
			(SELECT array_agg(walk.key), array_agg(target), array_agg(kind)
			FROM walk, LATERAL (SELECT target, kind FROM flow WHERE source = walk.key AND kind <= $2 OFFSET 0) f) links,
			(SELECT array_agg(walk.key), array_agg(id), array_agg(name), array_agg(type)
			FROM walk, LATERAL (SELECT id, name, type FROM asset WHERE key = walk.key OFFSET 0) a) nodes`
	// For most of the catalog, one hash join beats a look-up for each id.
	postgresIDs = postgresWalk + ` SELECT array_agg(id) FROM asset WHERE key + 0 IN (SELECT key FROM walk)`
)

// postgresProgram finds a server program on the PATH, or where Debian puts it.
func postgresProgram(name string) (string, error) {
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name)
	if len(found) == 0 {
		return "", errors.New("the benchmark needs PostgreSQL's server programs (on Debian, the package postgresql)")
	}
	return found[len(found)-1], nil
}

// postgresCommand runs in dir, which it gives to nobody if this is root: PostgreSQL refuses to be.
func postgresCommand(dir, program string, arguments ...string) (*exec.Cmd, error) {
	path, err := postgresProgram(program)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, append([]string{"-D", filepath.Join(dir, "data")}, arguments...)...)
	cmd.Dir, cmd.Env = dir, []string{"LC_ALL=C"}
	if os.Getuid() != 0 {
		return cmd, nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
	return cmd, os.Chown(dir, uid, gid)
}

func initPostgres(dir string) error {
	cmd, err := postgresCommand(dir, "initdb", "--username=bench", "--auth=trust", "--encoding=UTF8", "--no-sync")
	if err != nil {
		return err
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	return nil
}

func (p *barePostgres) start(dir string) (stop func() error, err error) {
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	cmd, err := postgresCommand(dir, "postgres", "-h", host, "-p", port, "-k", "", "--shared_buffers=1GB", "--work_mem=256MB",
		"--maintenance_work_mem=512MB", "--max_wal_size=4GB", "--jit=off", "--random_page_cost=1.1", "--autovacuum=off")
	if err != nil {
		return nil, err
	}
	return launch(p.ctx, cmd, syscall.SIGINT, func() (err error) {
		p.conn, err = pgx.Connect(p.ctx, "postgres://bench@"+address+"/postgres?sslmode=disable")
		return err
	})
}

// copyRows gives the two tables as COPY takes them. Generated names need no escaping.
func copyRows(e *estate) (assets, flows *bytes.Buffer) {
	assets, flows = new(bytes.Buffer), new(bytes.Buffer)
	for key, a := range e.assets {
		fmt.Fprintf(assets, "%d\t%s\t%s\t%s\t%d\n", key, a.id, a.name(), a.assetType, a.kind)
	}
	for _, f := range e.flows {
		fmt.Fprintf(flows, "%d\t%d\t%d\t%d\t%d\n", f.source, f.target, f.kind, f.via, f.call)
	}
	return assets, flows
}

func (p *barePostgres) exec(statements string) error {
	_, err := p.conn.Exec(p.ctx, statements)
	return err
}

func (p *barePostgres) load(assets, flows *bytes.Buffer) error {
	err := p.exec(`CREATE TABLE asset (key int, id text, name text, type text, kind smallint);
		CREATE TABLE flow (source int, target int, kind smallint, via int, call bigint)`)
	if err != nil {
		return err
	}
	for table, rows := range map[string]*bytes.Buffer{"asset": assets, "flow": flows} {
		if _, err := p.conn.PgConn().CopyFrom(p.ctx, rows, "COPY "+table+" FROM STDIN"); err != nil {
			return err
		}
	}
	return p.exec(`CREATE UNIQUE INDEX ON asset (key) INCLUDE (id, name, type); CREATE UNIQUE INDEX ON asset (id) INCLUDE (key);
		CREATE INDEX ON flow (source) INCLUDE (target, kind); CREATE INDEX ON flow (target) INCLUDE (source, kind)`)
}

// settle lets queries use the indexes alone, and leaves no writing for later.
func (p *barePostgres) settle() error {
	return errors.Join(p.exec("VACUUM (FREEZE, ANALYZE)"), p.exec("CHECKPOINT"))
}

func (p *barePostgres) trace(seed string, kind lineage.FlowKind) (a arrays, err error) {
	err = p.conn.QueryRow(p.ctx, postgresTrace, seed, int16(kind)).Scan(&a.sources, &a.targets, &a.kinds, &a.keys, &a.ids, &a.names, &a.types)
	return a, err
}

func (p *barePostgres) ids(seed string, kind lineage.FlowKind) (ids []string, err error) {
	err = p.conn.QueryRow(p.ctx, postgresIDs, seed, int16(kind)).Scan(&ids)
	return ids, err
}
