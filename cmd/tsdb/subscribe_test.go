package main

import (
	"bufio"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSubscribeFollowsAnotherProcess(t *testing.T) {
	skipWithoutSignals(t)
	dir := t.TempDir()
	writer := startScript(t, dir)
	defer writer.stdin.Close()
	writer.run(t, "CREATE TABLE t (n LONG); INSERT INTO t VALUES (1);")

	// follow reads some lines, of which a write causes the last, and then interrupts.
	follow := func(write string, lines int, flags ...string) (out []string, remarks string) {
		cmd, stderr := newProcess(t, append([]string{"subscribe", dir, "SELECT n FROM t"}, flags...)...), new(strings.Builder)
		cmd.Stderr = stderr
		stdout, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		for scanner := bufio.NewScanner(stdout); len(out) < lines && scanner.Scan(); {
			if out = append(out, scanner.Text()); len(out) == 1 {
				writer.run(t, write)
			}
		}
		require.NoError(t, cmd.Process.Signal(os.Interrupt))
		require.Equal(t, statusInterrupted, script{Cmd: cmd}.status(), stderr)
		return out, stderr.String()
	}
	out, remarks := follow("UPDATE t SET n = 2;", 4)
	assert.Equal(t, []string{"_change,n", "add,1", "retract,1", "add,2"}, out)
	_, position, _ := strings.Cut(remarks, "--from ")
	writer.run(t, "INSERT INTO t VALUES (3);")
	out, _ = follow("INSERT INTO t VALUES (4);", 2, "--from", strings.Fields(position)[0], "--format", "jsonl", "--positions")
	assert.Regexp(t, `^\{"_change":"add","n":3,"_position":"[\w-]+"\}\{"_change":"add","n":4,`, strings.Join(out, ""))
}
