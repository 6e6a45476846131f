package asm

import (
	"crypto/md5"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"math/bits"
	"unsafe"
)

const (
	digestLanes = 32
	blockBytes  = 64
	// longestInLane bounds the time for which one message keeps all lanes waiting.
	longestInLane = 4 << 10
	// fewestForLanes is how many messages repay the lanes that stay idle.
	fewestForLanes = 8
)

// MD5 writes the messages' digests side by side.
func MD5(dst []byte, messages [][]byte) { md5Digest.sum(dst, messages) }

// SHA256 writes the messages' digests side by side.
func SHA256(dst []byte, messages [][]byte) { sha256Digest.sum(dst, messages) }

// digest is a hash function whose kernel takes a block of many messages at once.
type digest struct {
	size      int
	initial   [sha256.Size]byte
	bigEndian bool
	fold      func(*laneSet)
	single    func(dst, message []byte)
}

var md5Digest = digest{
	size: md5.Size, initial: stateOf(binary.LittleEndian, 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476),
	fold: func(s *laneSet) {
		md5Widest(unsafe.Pointer(&s.lanes), unsafe.Pointer(&s.words), unsafe.Pointer(&md5Steps), digestLanes)
	},
	single: func(dst, message []byte) { *(*[md5.Size]byte)(dst) = md5.Sum(message) },
}

// md5Steps are as RFC 1321 defines them.
var md5Steps = func() (steps [64]struct{ constant, word uint32 }) {
	for i := range steps {
		steps[i].constant = uint32(math.Abs(math.Sin(float64(i+1))) * (1 << 32))
		steps[i].word = uint32([...]int{i, 5*i + 1, 3*i + 5, 7 * i}[i/16] % 16)
	}
	return steps
}()

var sha256Digest = digest{
	size: sha256.Size, initial: stateOf(binary.BigEndian, rootsOfPrimes(8, math.Sqrt)...), bigEndian: true,
	fold: func(s *laneSet) {
		sha256Widest(unsafe.Pointer(&s.lanes), unsafe.Pointer(&s.words), start(sha256Steps, 64), digestLanes)
	},
	single: func(dst, message []byte) { *(*[sha256.Size]byte)(dst) = sha256.Sum256(message) },
}

var sha256Steps = rootsOfPrimes(64, math.Cbrt)

// rootsOfPrimes returns 32 bits of the fraction of each, as FIPS 180-4 defines its constants.
func rootsOfPrimes(count int, root func(float64) float64) (fractions []uint32) {
	for n := 2; len(fractions) < count; n++ {
		divisor := 2
		for n%divisor != 0 {
			divisor++
		}
		if divisor == n {
			fractions = append(fractions, uint32(uint64(root(float64(n))*(1<<32))))
		}
	}
	return fractions
}

func stateOf(order binary.ByteOrder, words ...uint32) (state [sha256.Size]byte) {
	for i, word := range words {
		order.PutUint32(state[4*i:], word)
	}
	return state
}

// laneSet is the messages that are being hashed.
type laneSet struct {
	lanes [digestLanes]struct {
		block [blockBytes]byte
		state [sha256.Size]byte // the digest, after the last block
	}
	words [64 + 8][16]uint32 // the kernel's scratch
	// The message in each lane, and how many of its bytes, padding too, are folded.
	message, done [digestLanes]int
}

func (d *digest) sum(dst []byte, messages [][]byte) {
	size := d.size
	if level < avx2 || len(messages) < fewestForLanes {
		for i, message := range messages {
			d.single(dst[i*size:], message)
		}
		return
	}
	s, initial := new(laneSet), d.initial
	for next, busy := 0, uint32(0); next < len(messages) || busy != 0; {
		for ; next < len(messages) && ^busy != 0; next++ {
			if len(messages[next]) > longestInLane {
				d.single(dst[next*size:], messages[next])
				continue
			}
			lane := bits.TrailingZeros32(^busy) % digestLanes
			s.message[lane], s.done[lane], busy = next, 0, busy|1<<lane
			s.lanes[lane].state = initial
		}
		var ending uint32
		for rest := busy; rest != 0; rest &= rest - 1 {
			lane := bits.TrailingZeros32(rest) % digestLanes
			ending |= uint32(bit(d.fill(&s.lanes[lane].block, messages[s.message[lane]], s.done[lane]))) << lane
			s.done[lane] += blockBytes
		}
		d.fold(s)
		for busy &^= ending; ending != 0; ending &= ending - 1 {
			lane := bits.TrailingZeros32(ending) % digestLanes
			copy(dst[s.message[lane]*size:][:size], s.lanes[lane].state[:])
		}
	}
}

// fill makes the block of a padded message that starts at some byte.
func (d *digest) fill(block *[blockBytes]byte, message []byte, at int) (last bool) {
	*block = [blockBytes]byte{}
	n := copy(block[:], message[min(at, len(message)):])
	if n < blockBytes && at <= len(message) {
		block[n] = 0x80
	}
	if n >= blockBytes-8 {
		return false
	}
	length := 8 * uint64(len(message))
	if d.bigEndian {
		length = bits.ReverseBytes64(length)
	}
	binary.LittleEndian.PutUint64(block[blockBytes-8:], length)
	return true
}
