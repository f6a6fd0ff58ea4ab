package sasl

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/google/renameio/v2"
	"go.yaml.in/yaml/v3"

	"weir/config"
)

const (
	// Twice Kafka's default. Every client pays for them on every connection.
	iterations = 8192
	heading    = "# weir's users. Change them with weir user, which keeps no comment.\n"
)

// ReadUsers reads a users file.
func ReadUsers(file config.Path) (*config.Users, error) {
	text, err := config.ReadText(file)
	if err != nil {
		return nil, err
	}
	return config.ParseUsers(file, text)
}

// AddUser adds a user, and makes the file if there is none. It changes one that exists only if told to replace.
func AddUser(file config.Path, name, account, password string, replace bool) error {
	return edit(file, true, func(users *config.Users) error {
		if remove(users, name) && !replace {
			return fmt.Errorf("%s has a user %q already; add --replace to change the password or the account", file, name)
		}
		user, err := newUser(name, account, password, users.Iterations)
		users.Users = append(users.Users, user)
		slices.SortFunc(users.Users, func(a, b config.User) int { return cmp.Compare(a.Name, b.Name) })
		return err
	})
}

// RemoveUser removes a user.
func RemoveUser(file config.Path, name string) error {
	return edit(file, false, func(users *config.Users) error {
		if !remove(users, name) {
			return fmt.Errorf("%s has no user %q; see weir user list", file, name)
		}
		return nil
	})
}

func remove(users *config.Users, name string) (found bool) {
	before := len(users.Users)
	users.Users = slices.DeleteFunc(users.Users, func(user config.User) bool { return user.Name == name })
	return len(users.Users) < before
}

// edit replaces the file whole, so that weir never reads half of it, and no edit undoes another.
func edit(file config.Path, create bool, change func(*config.Users) error) error {
	name := string(file)
	if target, err := filepath.EvalSymlinks(name); err == nil {
		name = target
	}
	// The lock is on the folder, since the file is about to be another.
	folder, err := os.Open(filepath.Dir(name))
	if err != nil {
		return err
	}
	defer folder.Close()
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("locking %s: %w", folder.Name(), err)
	}
	text, err := config.ReadText(file)
	users := &config.Users{Version: config.UsersVersion, Iterations: iterations, DecoyKey: random(32)}
	switch {
	case create && text == "" && (err == nil || errors.Is(err, fs.ErrNotExist)):
	case err != nil:
		return err
	default:
		if users, err = config.ParseUsers(file, text); err != nil {
			return err
		}
	}
	if err := change(users); err != nil {
		return err
	}
	return cmp.Or(write(name, users), folder.Sync())
}

func write(name string, users *config.Users) error {
	text := bytes.NewBufferString(heading)
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	if err := cmp.Or(encoder.Encode(users), encoder.Close()); err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(name, renameio.WithTempDir(filepath.Dir(name)), renameio.WithPermissions(0o600), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer pending.Cleanup() //nolint:errcheck // it has nothing to do once the file is in place
	// Root's edit must leave the file readable by the user that weir runs as.
	if old, err := os.Stat(name); err == nil {
		owner := old.Sys().(*syscall.Stat_t)
		if err := pending.Chown(int(owner.Uid), int(owner.Gid)); err != nil {
			return fmt.Errorf("%w; edit %s as its owner, or as root", err, name)
		}
	}
	if _, err := text.WriteTo(pending); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}
