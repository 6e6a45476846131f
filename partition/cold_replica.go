package partition

import (
	"cmp"
	"container/list"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/sync/semaphore"

	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/internal/objects"
	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/vec"
)

// replica is a sparse file as long as a cold column, with the chunks that have been
// fetched. It is written with system calls and read through a mapping.
type replica struct {
	Remote
	key   replicaKey
	cache *cache
	path  string
	// inherited says that the file may have chunks from before it was opened.
	inherited bool

	// The cache's mutex guards these.
	users int
	idle  *list.Element
	held  int64 // bytes

	opening *semaphore.Weighted
	bucket  *objects.Bucket // nil until it is open
	stub    stub
	bytes   []byte
	mapping vfs.Mapping // nil if the bytes lie in memory

	mu       sync.Mutex
	present  vec.Mask // by chunk
	underWay map[int]*request
}

// open gives a new replica the bytes of its column's stub.
func (r *replica) open(ctx context.Context, d *Directory, c *Column) error {
	if !r.opening.TryAcquire(1) && r.opening.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer r.opening.Release(1)
	if r.bucket != nil {
		return nil
	}
	bucket, err := d.options.Buckets.Open(r.Object.Location)
	if err != nil {
		return err
	}
	data, err := d.readStub(ctx, c)
	if err == nil && r.bytes == nil {
		err = r.allocate()
	}
	if err != nil {
		return err
	}
	r.stub = parseStub(data, r.Remote)
	for i, span := range r.stub.spans {
		if err := r.write(r.stub.bytes[i], span.Offset); err != nil {
			return err
		}
	}
	r.present, r.underWay = r.present.Cleared(chunkCount(len(r.bytes))), map[int]*request{}
	r.bucket, r.stub.bytes = bucket, nil
	return nil
}

func (r *replica) allocate() error {
	if !r.cache.countMappings(+1) {
		r.bytes = vec.View[byte](make([]uint64, r.Size/8))
		return nil
	}
	var mapping vfs.Mapping
	file, err := os.OpenFile(r.path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err == nil {
		err = cmp.Or(file.Truncate(r.Size), file.Close())
	}
	if err == nil {
		mapping, err = vfs.OS{}.Map(r.path)
	}
	if err != nil {
		r.cache.countMappings(-1)
		return cacheError(err)
	}
	r.mapping, r.bytes = mapping, mapping.Bytes()
	return nil
}

// cacheError hides a cause that would pass for that of a missing data file.
func cacheError(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the cache of cold storage was removed while in use: %s", err.Error())
	}
	return err
}

func (r *replica) write(data []byte, offset int) error {
	if r.mapping == nil {
		copy(r.bytes[offset:], data)
		return nil
	}
	const pageBytes = 4 << 10 // by which either end may be rounded
	return r.grow(int64(len(data))+2*pageBytes, func() (int64, error) {
		file, err := os.OpenFile(r.path, os.O_WRONLY, 0)
		if err != nil {
			return 0, cacheError(err)
		}
		_, err = file.WriteAt(data, int64(offset))
		info, unknown := file.Stat()
		if err = cmp.Or(err, unknown, file.Close()); unknown != nil {
			return 0, err
		}
		return vfs.DiskBytes(info), err
	})
}

// sound reports whether data starts with the bytes of a chunk.
func (r *replica) sound(chunk int, data []byte) bool {
	return uint32(xxhash.Sum64(data[:min(len(data), chunkBytes)])) == le.Uint32(r.stub.sums[4*chunk:])
}

func (r *replica) inherits(chunk int) bool {
	return r.inherited && r.sound(chunk, r.bytes[chunk*chunkBytes:])
}

// inheritedAmong returns the chunks of a failed request that can do without it. It may
// have been made only for a hint, or for a gap between them.
func (r *replica) inheritedAmong(first, end int) (chunks []int) {
	_ = guard.Run(func() error { // a chunk that faults is not among them
		for chunk := first; chunk < end; chunk++ {
			if r.inherits(chunk) {
				chunks = append(chunks, chunk)
			}
		}
		return nil
	})
	return chunks
}

// fetch puts some chunks in the replica, asking for those that it has not inherited.
func (r *replica) fetch(ctx context.Context, first, end int) error {
	for first < end && r.inherits(first) {
		first++
	}
	for first < end && r.inherits(end-1) {
		end--
	}
	if first == end {
		return nil
	}
	offset := first * chunkBytes
	size := min(end*chunkBytes, len(r.bytes)) - offset
	if err := r.cache.buffers.Acquire(ctx, int64(size)); err != nil {
		return err
	}
	defer r.cache.buffers.Release(int64(size))
	data := make([]byte, size)
	err := r.bucket.Read(ctx, r.Object.Name(), r.Offset+int64(offset), data, func() error {
		sound := true
		for chunk := first; chunk < end; chunk++ {
			sound = sound && r.sound(chunk, data[(chunk-first)*chunkBytes:])
		}
		return damagedUnless(sound)
	})
	if err != nil {
		return err
	}
	return r.write(data, offset)
}
