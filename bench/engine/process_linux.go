package engine

import (
	"os/exec"
	"syscall"
)

// tie makes a child end with this process, even if that is killed.
func tie(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
