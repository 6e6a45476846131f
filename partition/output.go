package partition

import (
	"cmp"
	"sync"

	"github.com/tsdb/tsdb/internal/vfs"
)

const (
	// ownFileBytes is the size beyond which a column gets a file to itself.
	// Less costs more syncs and mappings; more holds more in memory first.
	ownFileBytes = 8 << 20
	// sharedFileBytes is the size beyond which the next span starts another
	// shared file. More keeps dropped partitions on the disk for longer.
	sharedFileBytes = 8 << 20
	// gatherBytes of tiny columns share a write.
	gatherBytes = 64 << 10
	// maxSyncs bounds the files that wait for the disk, and their descriptors.
	maxSyncs = 16
)

// output writes the data files of one load or rewrite, and syncs each behind the work
// that follows it.
type output struct {
	dir     *Directory
	syncing chan struct{}
	syncs   sync.WaitGroup

	mu      sync.Mutex
	files   []*dataFile
	failure error
}

// sharedFile is where some small columns go. It has a file once there is one.
type sharedFile struct {
	*output
	sharing  sync.Mutex
	file     *dataFile
	gathered []byte // the columns that follow the file's end
}

// dataFile is a data file being written.
type dataFile struct {
	id   FileID
	file vfs.File // nil once closed
	end  int64
}

func (f *dataFile) append(data []byte) error {
	_, err := f.file.WriteAt(data, f.end)
	f.end += int64(len(data))
	return err
}

func newOutput(dir *Directory) *output {
	return &output{dir: dir, syncing: make(chan struct{}, maxSyncs)}
}

func (o *output) create() (*dataFile, error) {
	id, file, err := o.dir.create(dataSuffix)
	if err != nil {
		return nil, err
	}
	f := &dataFile{id: id, file: file}
	o.mu.Lock()
	o.files = append(o.files, f)
	o.mu.Unlock()
	header := o.dir.header(id)
	return f, f.append(header[:])
}

// share adds a small column.
func (f *sharedFile) share(data []byte) (_ Extent, err error) {
	f.sharing.Lock()
	defer f.sharing.Unlock()
	if f.file == nil {
		if f.file, err = f.create(); err != nil {
			return Extent{}, err
		}
	}
	extent := Extent{File: f.file.id, Offset: f.size(), Length: int64(len(data))}
	if len(f.gathered)+len(data) <= gatherBytes {
		f.gathered = append(f.gathered, data...)
		return extent, nil
	}
	return extent, cmp.Or(f.flush(), f.file.append(data))
}

func (f *sharedFile) size() int64 { return f.file.end + int64(len(f.gathered)) }

func (f *sharedFile) flush() (err error) {
	if len(f.gathered) > 0 {
		err, f.gathered = f.file.append(f.gathered), f.gathered[:0]
	}
	return err
}

// end seals the file if it has reached a size, so that later columns start another.
func (f *sharedFile) end(size int64) {
	f.sharing.Lock()
	defer f.sharing.Unlock()
	if f.file != nil && f.size() >= size {
		f.fail(f.flush())
		f.seal(f.file)
		f.file = nil
	}
}

// seal starts to sync and close a complete file.
func (o *output) seal(f *dataFile) {
	file := f.file
	f.file = nil
	o.syncing <- struct{}{}
	o.syncs.Go(func() {
		o.fail(cmp.Or(file.Sync(), file.Close()))
		<-o.syncing
	})
}

// fail keeps the first error, if any, for finish.
func (o *output) fail(err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.failure = cmp.Or(o.failure, err)
}

// finish makes every file, all of which are sealed, and its name durable.
func (o *output) finish() error {
	o.syncs.Wait()
	if o.failure != nil || len(o.files) == 0 {
		return o.failure
	}
	return o.dir.options.FS.SyncDir(o.dir.options.Path)
}

// discard removes every file.
func (o *output) discard() {
	o.syncs.Wait()
	for _, f := range o.files {
		if f.file != nil {
			f.file.Close()
		}
		o.dir.discard(f.id, dataSuffix)
	}
	o.files = nil
}
