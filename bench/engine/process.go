package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// ErrAbsent is wrapped by the error of a peer that is not installed.
var ErrAbsent = errors.New("not installed")

// installed returns the file that an environment variable names, or else the one
// of that name in the directory that the script install-peers fills.
func installed(variable, name string) (string, error) {
	path := os.Getenv(variable)
	if path == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		path = filepath.Join(home, ".cache", "tsdb-peers", name)
	}
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%w: there is no %s; run install-peers or set %s", ErrAbsent, path, variable)
	}
	return filepath.Abs(path)
}

// Self returns a command that runs this program again, with one argument, and that
// ends with this process.
func Self(ctx context.Context, argument string) (*exec.Cmd, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, program, argument)
	Tie(cmd)
	return cmd, nil
}

// AnonymousMemory returns how much of a process's resident memory no file backs.
// Only Linux tells.
func AnonymousMemory(pid int) (size int64, ok bool) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, line, _ := bytes.Cut(status, []byte("RssAnon:"))
	_, err := fmt.Sscan(string(line), &size)
	return size * 1024, err == nil
}

// WatchMemory samples the [AnonymousMemory] of the process that holds the database
// until peak is called. Mapped files are left out, as is any engine's page cache.
func (db *DB) WatchMemory() (peak func() int64) {
	pid := os.Getpid()
	if child, ok := db.Driver.(interface{ pid() int }); ok {
		pid = child.pid()
	}
	var most int64
	stop := make(chan struct{})
	go func() {
		for ticks := time.Tick(20 * time.Millisecond); ; {
			size, _ := AnonymousMemory(pid)
			most = max(most, size)
			select {
			case <-ticks:
			case stop <- struct{}{}:
				return
			}
		}
	}()
	return func() int64 {
		<-stop
		return most
	}
}
