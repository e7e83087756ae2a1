package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"headwater": func() { os.Exit(Process()) }})
}

// TestScripts runs each script on a store that the commands open themselves.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata", Cmds: scriptCommands, RequireExplicitExec: true})
}

// TestScriptsThroughAServer runs the scripts that must give the same there.
func TestScriptsThroughAServer(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Files: []string{"testdata/import.txtar", "testdata/trace.txtar", "testdata/impact.txtar", "testdata/history.txtar"},
		Cmds:  scriptCommands, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			url, stop, err := startServer("--data", env.WorkDir+"/served")
			if err == nil {
				env.Defer(func() { stop() })
				env.Setenv("HEADWATER_SERVER", url)
			}
			return err
		},
	})
}

var scriptCommands = map[string]func(*testscript.TestScript, bool, []string){
	// exits N ARG... runs headwater, and wants that exit code.
	"exits": func(ts *testscript.TestScript, _ bool, args []string) {
		if err := ts.Exec("headwater", args[1:]...); err == nil || err.Error() != "exit status "+args[0] {
			ts.Fatalf("got %v, want exit status %s", err, args[0])
		}
	},
	// serve ARG... starts a server until the script ends, and sets $URL.
	"serve": func(ts *testscript.TestScript, _ bool, args []string) {
		url, stop, err := startServer(args...)
		ts.Check(err)
		ts.Defer(func() { stop() })
		ts.Setenv("URL", url)
	},
	// remember NAME sets a variable to the last output.
	"remember": func(ts *testscript.TestScript, _ bool, args []string) {
		ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
	},
	// diamonds N FILE writes a stack of diamonds, with 2^N paths from d0 down.
	"diamonds": func(ts *testscript.TestScript, _ bool, args []string) {
		n, err := strconv.Atoi(args[0])
		ts.Check(err)
		var b strings.Builder
		for i := range n {
			for _, middle := range []string{"l", "r"} {
				fmt.Fprintf(&b, `{"flow":{"source":"db://d%d","target":"db://%s%[1]d"}}`+"\n", i, middle)
				fmt.Fprintf(&b, `{"flow":{"source":"db://%s%d","target":"db://d%d"}}`+"\n", middle, i, i+1)
			}
		}
		ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(b.String()), 0o600))
	},
}

var listening = regexp.MustCompile(`listening on (https?://[^"\s]+)`)

// startServer runs serve in this process. stop ends it as a signal would, and gives its exit code.
func startServer(args ...string) (url string, stop func() int, err error) {
	ctx, cancel := context.WithCancel(context.Background())
	urls, exit := make(chan string, 1), make(chan int, 1)
	var last string
	log := writerFunc(func(line []byte) (int, error) {
		if last = string(line); listening.Match(line) {
			urls <- listening.FindStringSubmatch(last)[1]
		}
		return len(line), nil
	})
	go func() {
		exit <- Main(ctx, append([]string{"serve", "--listen", "127.0.0.1:0"}, args...), IO{Out: io.Discard, Err: log})
	}()
	select {
	case url = <-urls:
		return url, func() int { cancel(); return <-exit }, nil
	case <-exit:
		cancel()
		return "", nil, fmt.Errorf("serve ended: %s", last)
	}
}
