package main

import (
	"bufio"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tsdb/tsdb"
)

// asCommand, in the environment, makes the test binary act as tsdb.
const asCommand = "TSDB_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	m.Run()
}

func newProcess(t *testing.T, args ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env = append(os.Environ(), asCommand+"=1")
	t.Cleanup(func() { _ = cmd.Wait() })
	return cmd
}

// script is a real process that has the database open and awaits SQL.
type script struct {
	*exec.Cmd
	stdin  io.WriteCloser
	stdout *bufio.Reader
}

func startScript(t *testing.T, dir string) script {
	cmd := newProcess(t, "sql", dir, "--format", "csv", "--memory-limit", "64MB")
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())

	s := script{cmd, stdin, bufio.NewReader(stdout)}
	s.run(t, "")
	return s
}

// run waits for statements that print nothing.
func (s script) run(t *testing.T, sql string) {
	// The answer comes though the input stays open, with nothing after the ";".
	s.send(t, sql+"SELECT 1 AS ready;")
	for _, want := range []string{"ready\n", "1\n"} {
		line, err := s.stdout.ReadString('\n')
		require.NoError(t, err)
		require.Equal(t, want, line)
	}
}

func (s script) send(t *testing.T, sql string) {
	_, err := io.WriteString(s.stdin, sql)
	require.NoError(t, err)
}

func (s script) status() int {
	_ = s.Wait()
	return s.ProcessState.ExitCode()
}

func TestSecondProcessIsLockedOut(t *testing.T) {
	dir := t.TempDir()
	first := startScript(t, dir)
	_, err := tsdb.Open(dir)
	require.ErrorIs(t, err, tsdb.ErrLocked)

	require.NoError(t, first.stdin.Close())
	db, err := tsdb.OpenContext(t.Context(), dir)
	require.NoError(t, err)
	require.NoError(t, db.Close())
	assert.Equal(t, statusOK, first.status())
}

func TestStoppedLoadLeavesTheTableAsItWas(t *testing.T) {
	const megabyte = 1 << 20
	for signal, status := range map[os.Signal]int{os.Kill: -1, os.Interrupt: statusInterrupted} {
		t.Run(signal.String(), func(t *testing.T) {
			skipWithoutSignals(t)
			dir := t.TempDir()
			require.Equal(t, outcome{}, command("", "sql", dir,
				"CREATE TABLE t (ts TIMESTAMP, v LONG) TIMESTAMP(ts) PARTITION BY DAY; INSERT INTO t VALUES ('1970-01-01', 7)"))

			load := startScript(t, dir)
			load.send(t, "INSERT INTO t SELECT to_timestamp(x / 10), x * 7919 % 1000003 FROM long_sequence(100000000000);")
			require.Eventually(t, func() bool { return bytesIn(dir) > megabyte }, time.Minute, 5*time.Millisecond)
			require.NoError(t, load.Process.Signal(signal))
			assert.Equal(t, status, load.status())

			assert.Equal(t, outcome{out: "v\n7\n8\n"},
				command("INSERT INTO t VALUES ('1970-01-02', 8); SELECT v FROM t", "sql", dir, "--format", "csv"))
			assert.Less(t, bytesIn(dir), int64(megabyte), "the load's files are gone")
		})
	}
}

func TestInterruptWhileAwaitingInput(t *testing.T) {
	skipWithoutSignals(t)
	idle := startScript(t, t.TempDir())
	require.NoError(t, idle.Process.Signal(os.Interrupt))
	assert.Equal(t, statusInterrupted, idle.status())
}

func skipWithoutSignals(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no signals to send")
	}
}

// bytesIn sums the sizes of files, which may come and go meanwhile.
func bytesIn(dir string) (total int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, _ error) error {
		if info != nil && !info.IsDir() {
			total += info.Size()
		}
		return nil
	})
	return total
}
