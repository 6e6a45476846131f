package input

import (
	"bytes"
	"errors"
	"io"
)

func isGzip(head []byte) bool { return bytes.HasPrefix(head, []byte("\x1f\x8b")) }

// isZstd takes a file's first four bytes. Those of pzstd start a frame that is to be skipped.
func isZstd(head []byte) bool {
	return string(head) == "\x28\xb5\x2f\xfd" || len(head) == 4 && head[0]&0xf0 == 0x50 && string(head[1:]) == "\x2a\x4d\x18"
}

// Decompress returns the bytes of a stream that may be gzip or zstd, for a caller
// who must count them: [OpenText] will not expand them further.
func Decompress(r io.Reader) (plain io.Reader, release func(), err error) {
	t := &Text{Reader: r}
	if err := t.decompress(); err != nil {
		return nil, nil, err
	}
	if release = func() {}; t.zstd != nil {
		release = t.zstd.Close
	}
	if _, head := t.peek(); isGzip(head) || isZstd(head) {
		release()
		return nil, nil, errors.New("the file is compressed twice over")
	}
	return t.Reader, release, nil
}
