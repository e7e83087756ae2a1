package faults

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"headwater/internal/lineage"
	"headwater/internal/store/embedded"
)

// A limit on the size of files fails the store as it grows its file.
func TestFileSizeLimit(t *testing.T) {
	dir := t.TempDir()
	p := serve(t, folderSite(dir))
	l := newLedger(t, p, 2000)
	info, err := os.Stat(filepath.Join(dir, embedded.FileName))
	must(t, err)
	var before unix.Rlimit
	must(t, unix.Prlimit(p.cmd.Process.Pid, unix.RLIMIT_FSIZE, nil, &before))
	must(t, unix.Prlimit(p.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: uint64(info.Size()), Max: before.Max}, nil))
	writeUntilFull(t, p, l, "file too large")
	must(t, unix.Prlimit(p.cmd.Process.Pid, unix.RLIMIT_FSIZE, &before, nil))
	resume(t, p, l)

	p.end(syscall.SIGKILL)
	l.audit(t, serve(t, folderSite(dir)))
}

// A full file system fails it in the middle of writing pages. The server has a
// small one in a namespace of its own, which needs no privileges and ends with it.
func TestFullFileSystem(t *testing.T) {
	dir := t.TempDir()
	wrapper := []string{"unshare", "--user", "--map-root-user", "--mount", "sh", "-c", `mount -t tmpfs -o size=48m trial "$0" && exec "$@"`, dir}
	if output, err := exec.Command(wrapper[0], append(wrapper[1:], "true")...).CombinedOutput(); err != nil {
		t.Skipf("this system gives no mount namespace, so only TestFileSizeLimit stands for a full disk: %v: %s", err, output)
	}
	p := serve(t, folderSite(dir), wrapper...)
	l := newLedger(t, p, 2000)
	ballast := fmt.Sprintf("/proc/%d/root%s/ballast", p.cmd.Process.Pid, dir)
	if err := os.WriteFile(ballast, make([]byte, 48<<20), 0o600); !strings.Contains(fmt.Sprint(err), "no space left") {
		t.Fatalf("filling the disk gave %v", err)
	}
	writeUntilFull(t, p, l, "no space left on device")
	must(t, os.Remove(ballast))
	resume(t, p, l)
}

// writeUntilFull writes until both imports and events are refused, and then reads.
func writeUntilFull(t *testing.T, p *process, l *ledger, cause string) {
	t.Helper()
	// Small events would go on fitting into the file's free pages for a long time.
	largeEvent := func(p *process) error { return l.events.sendDescribed(p, strings.Repeat("long ", 100_000)) }
	for _, write := range []func(*process) error{l.imports.send, largeEvent} {
		var err error
		for tries := 0; err == nil && tries < 1000; tries++ {
			err = write(p)
		}
		if !refusedAs(err, lineage.Unavailable) {
			t.Fatalf("a write to a full disk gave %v", err)
		}
	}
	eventually(t, func() error {
		if !strings.Contains(p.logged(), cause) {
			return fmt.Errorf("the log does not say %q", cause)
		}
		return nil
	})
	version, err := l.imports.showing(p)
	if must(t, err); version != l.imports.acked {
		t.Fatalf("version %d shows, and %d was the last to be acknowledged", version, l.imports.acked)
	}
	must(t, l.events.checkWhole(p))
}

// resume holds that the same process takes writes again, and has lost nothing.
func resume(t *testing.T, p *process, l *ledger) {
	t.Helper()
	l.audit(t, p)
	must(t, l.imports.send(p))
	must(t, l.events.send(p))
	l.audit(t, p)
}

func TestACommandSaysWhyItCannotWrite(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "facts.jsonl")
	must(t, os.WriteFile(file, []byte(`{"asset": {"id": "db://t", "kind": "DATASET"}}`), 0o600))
	at := site{"HEADWATER_DATA=" + filepath.Join(dir, "data"), "TMPDIR=" + filepath.Join(dir, "missing")}
	// The command hangs up as soon as it has the reply, in a race with the log.
	for range 10 {
		output, err := command(at, "import", file)
		if err == nil || !strings.Contains(output, "cannot write a temporary file") || !strings.Contains(output, "no such file or directory") {
			t.Fatalf("got %v: %s", err, output)
		}
	}
}
