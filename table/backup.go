package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tsdb/tsdb/internal/guard"
	"github.com/tsdb/tsdb/internal/vfs"
	"github.com/tsdb/tsdb/partition"
)

// A backup is a database with its source's identity and no log. Data files keep
// their IDs, so a later backup copies only new ones, and takes effect when its
// manifest replaces the old.
const (
	// claimPrefix, followed by the source's identity, names an empty file that is
	// made first, so that even an unfinished backup is known for one.
	claimPrefix = "tsdb.backup-"
	// A backup's manifest has its commit in its number, above so many bits that
	// count rewrites. That tells later whether it has had commits of its own.
	rewriteBits = 24
	// A backup numbers its own files from the next multiple of this, so that its
	// source does not come to use their IDs.
	fileIDSpan = 1 << 40
)

// backup is one run of [Store.Backup].
type backup struct {
	source  *Store
	fs      vfs.FS
	dir     string
	sweeper *sweeper
	// What the previous backup left, or else zeros:
	manifest manifest
	previous catalog
	kept     fileSizes

	data     *partition.Directory
	imported []partition.FileID
	objects  map[partition.FileID]*partition.Object // that are to be data files
}

// Backup makes dest a copy of the latest snapshot, while commits go on. Dest is
// missing, empty or an earlier backup, which stays usable until it is replaced.
func (s *Store) Backup(ctx context.Context, dest string) error {
	dir, err := filepath.Abs(dest)
	if s.follower.bucket != nil {
		err = errStateless
	}
	if err == nil {
		b := &backup{source: s, fs: s.options.FS, dir: dir}
		err = guard.Run(func() error { return b.run(ctx) })
	}
	if err != nil {
		return fmt.Errorf("cannot back up to %s: %w", dest, err)
	}
	return nil
}

func (b *backup) run(ctx context.Context) error {
	if err := cmp.Or(ctx.Err(), b.source.checkOpen()); err != nil {
		return err
	}
	lock, err := b.claim()
	if err != nil {
		return err
	}
	defer lock.Close()
	snap, err := b.source.Snapshot()
	if err != nil {
		return err
	}
	defer snap.Release()
	if err := b.readPrevious(snap.catalog); err != nil {
		return err
	}
	// This also syncs the names that an interrupted backup may not have.
	if err := vfs.MkdirAll(b.fs, filepath.Join(b.dir, dataName)); err != nil {
		return err
	}
	b.data = partition.NewDirectory(partition.DirectoryOptions{
		FS:       b.fs,
		Path:     filepath.Join(b.dir, dataName),
		Identity: b.manifest.identity,
		LastFile: max(b.previous.lastFile, (snap.catalog.lastFile/fileIDSpan+1)*fileIDSpan),
	})
	defer b.data.Close()
	if _, err := b.data.Strays(nil); err != nil { // whose IDs must not be used
		return err
	}
	return b.write(ctx, snap)
}

// claim locks the destination, unless it is not ours to write to.
func (b *backup) claim() (io.Closer, error) {
	if own := b.source.dir; b.dir == own || b.dir == filepath.Join(own, dataName) {
		return nil, errors.New("it is the database's own directory")
	}
	if err := vfs.MkdirAll(b.fs, b.dir); err != nil {
		return nil, err
	}
	claim := fmt.Sprintf("%s%x", claimPrefix, b.source.manifest.identity)
	if err := b.checkNames(claim); err != nil {
		return nil, err
	}
	lock, err := b.fs.Lock(filepath.Join(b.dir, lockName))
	if err != nil {
		return nil, err
	}
	// Someone else may have used the directory before we had the lock.
	if err = b.checkNames(claim); err == nil {
		err = b.addNames(claim)
	}
	if err != nil {
		lock.Close()
		return nil, err
	}
	return lock, nil
}

func (b *backup) checkNames(claim string) error {
	names, err := b.fs.List(b.dir)
	if err != nil || slices.Contains(names, claim) {
		return err
	}
	for _, name := range names {
		if name == manifestName || strings.HasPrefix(name, claimPrefix) {
			return errors.New("it holds a database that is not a backup of this one")
		}
	}
	if slices.ContainsFunc(names, func(name string) bool { return name != lockName && name != "lost+found" }) {
		return errors.New("it is neither empty nor a backup of this database")
	}
	return nil
}

// addNames makes the claim durable, and only then adds the pins.
func (b *backup) addNames(claim string) error {
	file, err := b.fs.Create(filepath.Join(b.dir, claim))
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := b.fs.SyncDir(b.dir); err != nil {
		return err
	}
	b.sweeper, err = newSweeper(b.fs, b.dir)
	return err
}

// readPrevious reads the backup that c is to replace, if nothing would be lost.
func (b *backup) readPrevious(c *catalog) error {
	b.manifest = manifest{fs: b.fs, dir: b.dir, identity: b.source.manifest.identity}
	old := b.source.reader(b.dir)
	defer old.Close()
	switch err := old.refresh(); {
	case old.durable == nil && errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case old.manifest.identity != b.manifest.identity:
		return errors.New("it holds a database that is not a backup of this one")
	case old.catalog.lastCommit<<rewriteBits != old.manifest.number>>rewriteBits<<rewriteBits:
		return errors.New("it has been written to since it was made, and those commits would be lost")
	case old.catalog.lastCommit > c.lastCommit:
		return fmt.Errorf("it is at commit %d, ahead of this database's %d", old.catalog.lastCommit, c.lastCommit)
	case !c.descendsFrom(old.catalog):
		return errors.New("it is a backup of another copy of this database, written to separately, whose commits would be lost")
	}
	b.manifest.number, b.previous, b.kept = old.manifest.number, *old.catalog, old.ledger.sizes()
	return nil
}

// write copies a snapshot, verifies the copy, and makes it the backup.
func (b *backup) write(ctx context.Context, snap *Snapshot) error {
	s := b.source
	d, tails := s.newDraft(snap.catalog), b.data.NewRewrite(snap.lease, s.options.Scheduler, s.memory)
	e, err := b.copy(ctx, d, tails)
	if err != nil {
		b.data.EvictIdle() // Windows cannot remove a mapped file
		tails.Discard()
		for _, id := range b.imported {
			_ = b.data.Remove(id) // or else the next backup does
		}
		return err
	}
	b.manifest.number = d.lastCommit<<rewriteBits | b.manifest.number%(1<<rewriteBits)
	if err := b.manifest.rewrite(e); err != nil {
		return err
	}
	b.tidy(d.staged)
	return nil
}

// copy makes durable the files of a draft, and returns the edit that names them.
func (b *backup) copy(ctx context.Context, d *draft, tails *partition.Rewrite) (*edit, error) {
	b.leaveColdStorage(d)
	if err := b.copyFiles(ctx, d); err != nil {
		return nil, err
	}
	if err := b.copyTails(ctx, d, tails); err != nil {
		return nil, err
	}
	if err := cmp.Or(tails.Finish(), b.fs.SyncDir(filepath.Join(b.dir, dataName))); err != nil {
		return nil, err
	}
	d.logs, d.lastFile, d.lastLog = nil, b.data.LastFile(), max(d.lastLog, b.previous.lastLog)
	d.history, d.lineage.home = history{}, 0
	e, decoded := wholeEdit(d.build(), d.staged), b.source.newDraft(&catalog{})
	if err := decoded.applyEdit(e.bytes); err != nil {
		return nil, err
	}
	// The files that are kept are read too: they may have decayed since they were copied.
	err := b.source.verify(ctx, b.data, decoded.build())
	if errors.Is(err, ErrCorrupt) {
		err = fmt.Errorf("a copy is damaged; if Check passes the database, delete the copy and back up again: %w", err)
	}
	return e, err
}

// leaveColdStorage makes the draft's cold columns local, in files that are copies of
// their objects. So a backup neither depends on a location nor has a claim to it.
func (b *backup) leaveColdStorage(d *draft) {
	d.prefixes, d.outlets = nil, nil
	for _, p := range placesOf(d.tables...) {
		for i, s := range d.segments(p) {
			if o := s.Object(); o != nil {
				put(&b.objects, o.File, o)
				d.splice(p, i, 1, s.Downloaded())
			}
		}
	}
	d.build()
}

// copyFiles imports the data files that the previous backup lacks, and stages all.
func (b *backup) copyFiles(ctx context.Context, d *draft) error {
	columns := map[partition.FileID][]partition.Extent{}
	for _, p := range d.placed() {
		for i := range p.segment.Columns {
			if extent := p.segment.Columns[i].Extent; !p.segment.InMemory() {
				columns[extent.File] = append(columns[extent.File], extent)
			}
		}
	}
	for _, id := range sortedKeys(columns) {
		size, err := b.copyFile(ctx, id, columns[id])
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		put(&d.staged, id, size)
	}
	return nil
}

func (b *backup) copyFile(ctx context.Context, id partition.FileID, columns []partition.Extent) (int64, error) {
	if o := b.objects[id]; o != nil {
		return b.copyObject(ctx, o, columns)
	}
	if size, ok := b.kept[id]; ok {
		same, err := b.data.Matches(b.source.data, id, columns)
		if err == nil && !same {
			err = fmt.Errorf("its data file %d is not this database's: one of the two is damaged, or they come from copies that were written to separately", id)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return size, err
		}
		delete(b.kept, id)
	}
	b.imported = append(b.imported, id)
	return b.data.Import(ctx, b.source.data, id)
}

func (b *backup) copyObject(ctx context.Context, o *partition.Object, columns []partition.Extent) (size int64, err error) {
	for _, c := range columns {
		size += c.Length
	}
	if _, ok := b.kept[o.File]; ok {
		if _, err := b.data.Matches(b.data, o.File, columns); !errors.Is(err, fs.ErrNotExist) {
			return size, err
		}
		delete(b.kept, o.File)
	}
	b.imported = append(b.imported, o.File)
	return size, b.data.Download(ctx, b.source.options.Cold.Buckets, o, columns)
}

// copyTails replaces the draft's memory segments by copies in the backup.
func (b *backup) copyTails(ctx context.Context, d *draft, tails *partition.Rewrite) error {
	var copies []*partition.Segment
	for _, t := range d.tables {
		for _, start := range t.tail.starts {
			for i, s := range t.segments(start) {
				if !s.InMemory() {
					continue
				}
				copied, err := tails.Copy(ctx, t.shape(), s)
				if err != nil {
					return err
				}
				d.lastSegment++
				copied.ID, copies = d.lastSegment, append(copies, copied)
				d.splice(place{t.id, start}, i, 1, copied)
			}
		}
	}
	d.staged = d.staged.with(copies, 0)
	return nil
}

// tidy removes the files that the backup does not use, unless it has readers.
// What stays goes with a later backup.
func (b *backup) tidy(used fileSizes) {
	live := map[partition.FileID]bool{}
	for id := range used {
		live[id] = true
	}
	strays, _ := b.data.Strays(live)
	for _, path := range b.sweeper.due(obsolete{paths: strays}).paths {
		_ = b.fs.Remove(path)
	}
}
