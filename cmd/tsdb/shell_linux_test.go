package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// openTerminal returns the two ends of a new pseudo-terminal.
func openTerminal(t *testing.T) (user, program *os.File) {
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		t.Skip("no pseudo-terminals:", err)
	}
	user = os.NewFile(uintptr(fd), "terminal")
	t.Cleanup(func() { user.Close() })
	require.NoError(t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(fd, unix.TIOCGPTN)
	require.NoError(t, err)
	program, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	t.Cleanup(func() { program.Close() })
	return user, program
}

func TestShell(t *testing.T) {
	user, program := openTerminal(t)
	shell := newProcess(t, "sql", t.TempDir())
	shell.Stdin, shell.Stdout, shell.Stderr = program, program, program
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	require.NoError(t, shell.Start())
	require.NoError(t, user.SetDeadline(time.Now().Add(30*time.Second)))

	screen, buf := "", make([]byte, 4096)
	exchange := func(keys string, replies ...string) {
		_, err := user.WriteString(keys)
		require.NoError(t, err)
		for _, reply := range replies {
			for !strings.Contains(screen, reply) {
				n, err := user.Read(buf)
				require.NoError(t, err, "awaiting %q after %q; got %q", reply, keys, screen)
				screen += string(buf[:n])
			}
			_, screen, _ = strings.Cut(screen, reply)
		}
	}
	exchange("", firstPrompt)
	exchange("SELECT 6 *\r", morePrompt)
	exchange("7;\r", "42", firstPrompt)
	exchange("SELECT nothing;\r", "error: line 1, column 8", firstPrompt)
	exchange("SELECT 'unfinished\r", morePrompt)
	exchange("and dropped\x03", "\n", firstPrompt)
	exchange("SELECT sum(x % 3) FROM long_sequence(1000000000000000);\r", "0%")
	exchange("\x03", "interrupted", firstPrompt)
	exchange("SELECT 50 + 5;\r", "55", firstPrompt)
	exchange("SELECT\tlength('é\t\t') * 111;\r", "333", firstPrompt)
	exchange("SELECT 60 + 6; SELECT\r", "66", morePrompt)
	exchange("70 + 7; -- done\r", "77", firstPrompt)
	exchange("/* not\r", morePrompt)
	exchange("done */\r", "\n", firstPrompt)
	exchange("SELECT 1"+strings.Repeat(" ", maxLine)+"+ 1\r", "must be under", firstPrompt)
	exchange("\x04")
	assert.NoError(t, shell.Wait())
}
