package tpch

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReadQuery(t *testing.T) {
	path := filepath.Join(t.TempDir(), "q15.sql")
	require.NoError(t, os.WriteFile(path, []byte("-- a; comment\ncreate view v AS\n  SELECT ';';\nSELECT *\nFROM v;\nDROP VIEW v;\n"), 0o666))
	views, sql, err := readQuery(path)
	require.NoError(t, err)
	assert.Equal(t, []string{"create view v AS SELECT ';'"}, views)
	assert.Equal(t, "SELECT * FROM v", sql)

	require.NoError(t, os.WriteFile(path, []byte("-- nothing\n"), 0o666))
	_, _, err = readQuery(path)
	assert.ErrorContains(t, err, "holds no query")
}
