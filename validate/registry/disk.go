package registry

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// disk keeps positive answers, one to a file, so that opening it reads nothing.
type disk struct {
	dir, registry      string
	maxFiles, maxBytes int
	log                *slog.Logger
	wake               chan struct{}

	mu      sync.Mutex
	pending map[Query]*facts

	writing                  sync.Mutex
	failing                  bool
	filesAdded, bytesWritten int // since the last pruning
}

const (
	draftPrefix  = "draft-"
	maxFileBytes = 256 << 20
)

func openDisk(o Options, servers []server) (*disk, error) {
	d := &disk{
		registry: registryName(servers), maxFiles: o.MaxEntries, maxBytes: o.MaxBytes, log: o.Logger,
		wake: make(chan struct{}, 1), pending: map[Query]*facts{},
	}
	d.dir = filepath.Join(o.CacheDir, fmt.Sprintf("registry-v%d-%s", diskFormat, d.registry))
	if err := os.MkdirAll(d.dir, 0o700); err != nil {
		return nil, fmt.Errorf("%w: set registry.cache_dir to a directory that weir may write to", err)
	}
	return d, nil
}

// restore brings an answer from disk into memory, as one that is out of date.
func (c *Cache[P]) restore(q Query) {
	if c.disk == nil || c.store.get(q) != nil {
		return
	}
	if f, ok := c.disk.load(q); ok {
		c.store.put(c.newEntry(q, f, nil), func(*entry[P]) {})
	}
}

func (d *disk) load(q Query) (f facts, ok bool) {
	path := filepath.Join(d.dir, fileName(q))
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return f, false
	}
	var data []byte
	if err == nil && info.Size() <= maxFileBytes {
		data, err = os.ReadFile(path)
	}
	if err == nil {
		if f, err = decodeFile(data, d.registry, q); err == nil {
			return f, true
		}
		_ = os.Remove(path) // so that it is reported once
	}
	d.log.Warn("ignoring a file in registry.cache_dir", "file", path, "error", err)
	return f, false
}

// save has the facts written soon, or their file removed if they are a "no".
func (d *disk) save(q Query, f *facts) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.pending[q] = f
	select {
	case d.wake <- struct{}{}:
	default:
	}
}

func (d *disk) keep(ctx context.Context) {
	const retryEvery = time.Minute
	d.prune(ctx)
	for ctx.Err() == nil {
		select {
		case <-d.wake:
		case <-time.After(retryEvery):
		case <-ctx.Done():
		}
		failing, grown := d.flush()
		if grown {
			d.prune(ctx)
		}
		if failing {
			sleep(ctx, retryEvery)
		}
	}
}

// flush reports whether a write failed, and whether enough was written to call for pruning.
func (d *disk) flush() (failing, grown bool) {
	d.writing.Lock()
	defer d.writing.Unlock()
	d.mu.Lock()
	batch := d.pending
	d.pending = map[Query]*facts{}
	d.mu.Unlock()
	for q, f := range batch {
		if err := d.write(q, f); err != nil {
			if !d.failing && !failing {
				d.log.Warn("cannot write to registry.cache_dir, so a restart may need the registry", "error", err)
			}
			failing = true
			d.retry(q, f)
		}
	}
	d.failing = failing
	if grown = d.filesAdded > d.maxFiles/10 || d.bytesWritten > d.maxBytes/10; grown {
		d.filesAdded, d.bytesWritten = 0, 0
	}
	return failing, grown
}

func (d *disk) retry(q Query, f *facts) {
	const maxRetries = 10_000
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.pending[q] == nil && len(d.pending) < maxRetries {
		d.pending[q] = f
	}
}

// write does not sync: a file that a power cut tears fails its checksum.
func (d *disk) write(q Query, f *facts) error {
	path := filepath.Join(d.dir, fileName(q))
	if !f.found {
		return os.RemoveAll(path)
	}
	data, err := encodeFile(d.registry, q, f)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(d.dir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(d.dir, draftPrefix)
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name()) // or else prune does
		return err
	}
	d.filesAdded++
	d.bytesWritten += len(data)
	return nil
}

// prune removes the oldest files beyond the bounds, and drafts that a crash left. What it cannot remove stays.
func (d *disk) prune(ctx context.Context) {
	entries, _ := os.ReadDir(d.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		switch info, err := entry.Info(); {
		case ctx.Err() != nil:
			return
		case err != nil:
		case strings.HasSuffix(info.Name(), fileSuffix):
			files = append(files, info)
		case strings.HasPrefix(info.Name(), draftPrefix) && time.Since(info.ModTime()) > time.Hour:
			_ = os.Remove(filepath.Join(d.dir, info.Name()))
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var bytes int64
	for i, info := range files {
		if bytes += info.Size(); i >= d.maxFiles || bytes > int64(d.maxBytes) {
			_ = os.Remove(filepath.Join(d.dir, info.Name()))
		}
	}
}
