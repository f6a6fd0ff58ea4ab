package audit

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"weir/config"
)

const (
	fileMode   = 0o640
	lockSuffix = ".lock"
)

// files is a chain in a file and its rotated forerunners. Processes share it: each write
// takes a lock, and first catches up with what others have written.
type files struct {
	author
	path   string
	rotate *config.Rotation // nil for a visitor, whose files the proxy might not be allowed to write
	lock   *flock.Flock

	head  head
	left  fs.FileInfo // the file as this process left it
	first firstLine
	owed  []entry // what catching up found, and the next write must say
}

func openFiles(by author, path string, rotate *config.Rotation) (*files, error) {
	f := &files{author: by, path: path, rotate: rotate, lock: flock.New(path+lockSuffix, flock.SetPermissions(fileMode))}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file; name a file, or leave the key out for standard output", path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, err
	}
	return f, f.locked(func(*os.File) error { return nil })
}

// locked opens the file anew each time, so that no line goes to one that was moved or deleted.
func (f *files) locked(do func(*os.File) error) error {
	if err := f.lock.Lock(); err != nil {
		return err
	}
	defer f.lock.Unlock() //nolint:errcheck // it closes the lock's file, which lets go in any case
	_, err := os.Lstat(f.path)
	missing := errors.Is(err, fs.ErrNotExist)
	file, err := f.open()
	if err != nil {
		return err
	}
	defer file.Close()
	if err := f.catchUp(file, missing); err != nil {
		return err
	}
	return do(file)
}

func (f *files) open() (*os.File, error) {
	return os.OpenFile(f.path, os.O_RDWR|os.O_CREATE|os.O_APPEND, fileMode)
}

func (f *files) append(entries []entry, now time.Time) (int, error) {
	err := f.locked(func(file *os.File) error {
		if !f.isDue(now) {
			return f.write(file, entries, now)
		}
		next, err := f.moveOn(file)
		if err != nil {
			return err
		}
		defer next.Close()
		return f.write(next, entries, now)
	})
	if err != nil {
		return 0, err
	}
	return len(entries), nil
}

// write stores all of the entries or none.
func (f *files) write(file *os.File, entries []entry, now time.Time) error {
	var text []byte
	size, last := f.left.Size(), f.head
	if last.seq == 0 {
		last = head{log: randomID(), hash: origin}
	}
	for i, e := range f.closed(slices.Concat(f.owed, entries)) {
		if i == 0 && size == 0 {
			e.Prev = last.hash.String()
		}
		line, next, err := f.line(e, last, now)
		if err != nil {
			return err
		}
		text, last = append(text, line...), next
	}
	_, err := file.Write(text)
	if err = cmp.Or(err, file.Sync()); err == nil && size == 0 {
		f.first, err = firstLine{seq: f.head.seq + 1, time: now}, syncFolder(f.path)
	}
	if err == nil {
		f.head, f.owed = last, nil
		f.publish(text)
	} else if file.Truncate(size) != nil {
		return err // the next write catches up with what is there
	}
	if info, err := file.Stat(); err == nil {
		f.left = info
	}
	return err
}

func (f *files) isDue(now time.Time) bool {
	return f.rotate != nil && f.left.Size() > 0 &&
		(f.left.Size() >= int64(f.rotate.Size) || now.Sub(f.first.time) >= time.Duration(f.rotate.Age))
}

func (f *files) moveOn(full *os.File) (*os.File, error) {
	name := rotatedName(f.path, f.first)
	if _, err := os.Lstat(name); err == nil {
		return nil, fmt.Errorf("cannot rotate, since %s exists; move it away", name)
	}
	if err := cmp.Or(full.Close(), os.Rename(f.path, name)); err != nil {
		return nil, err
	}
	file, err := f.open()
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	f.left = info
	return file, nil
}

// syncFolder makes a new file's name outlast a power cut.
func syncFolder(path string) error {
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer folder.Close()
	_ = folder.Sync() // some network file systems refuse, and have stored the name already
	return nil
}

func randomID() string { return strings.ToLower(rand.Text()[:10]) }
