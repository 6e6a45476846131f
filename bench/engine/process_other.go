//go:build !linux

package engine

import "os/exec"

// Tie does nothing: only Linux ends a child whose parent is killed.
func Tie(*exec.Cmd) {}
