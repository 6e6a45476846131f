package fn

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"hash"

	"github.com/tsdb/tsdb/asm"
	"github.com/tsdb/tsdb/vec"
)

var hashes = family{"Hashes", []function{
	{"md5", "The MD5 digest. All digests are in lowercase hexadecimal.", example{"left(md5('tsdb'), 8)", "a118a308"}, digest(md5.Size, asm.MD5)},
	{"sha1", "The SHA-1 digest.", example{"left(sha1('tsdb'), 8)", "2587019d"}, digest(sha1.Size, inTurn(sha1.New))},
	{"sha256", "The SHA-256 digest.", example{"left(sha256('tsdb'), 8)", "894a5618"}, digest(sha256.Size, asm.SHA256)},
	{"sha512", "The SHA-512 digest.", example{"left(sha512('tsdb'), 8)", "0c7f978f"}, digest(sha512.Size, inTurn(sha512.New))},
}}

// digester writes the digests of messages side by side.
type digester func(dst []byte, messages [][]byte)

func inTurn(newHash func() hash.Hash) digester {
	return func(dst []byte, messages [][]byte) {
		h := newHash()
		for i, message := range messages {
			h.Reset()
			h.Write(message)
			h.Sum(dst[:i*h.Size()])
		}
	}
}

// digest is the forms of a hash function whose digests have so many bytes.
func digest(size int, sum digester) []form {
	bind := func(*call) (*Scalar, error) {
		return strict(vec.Varchar, func() kernel {
			var messages [][]byte
			var digests []byte
			return func(out *vec.Vector, args []*vec.Vector) error {
				messages = messages[:0]
				for row := range out.Texts {
					if !out.IsNull(row) {
						messages, out.Texts[row].Len = append(messages, textAt(args[0], row)), uint32(2*size)
					}
				}
				digests = vec.Sized(digests, size*len(messages))
				sum(digests, messages)
				out.Heap = vec.Sized(out.Heap, 2*len(digests))
				asm.Hex(out.Heap, digests)
				vec.CompleteHeaders(out.Texts, out.Heap, 0)
				return nil
			}
		}), nil
	}
	return []form{{params{text}, bind}, {params{{name: "BINARY", usual: vec.Binary, takes: is(vec.Binary)}}, bind}}
}
