package engine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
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
	return path, nil
}
