//go:build !linux

package engine

import "os/exec"

// tie does nothing: only Linux ends a child whose parent is killed.
func tie(*exec.Cmd) {}
