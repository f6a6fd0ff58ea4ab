package sasl

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/sasl/scram"

	"weir/config"
)

func TestEditsAtOnceAllLandAndNoReaderSeesHalfAFile(t *testing.T) {
	file := config.Path(filepath.Join(t.TempDir(), "users.yaml"))
	var editing sync.WaitGroup
	for i := range 8 {
		editing.Go(func() {
			err := AddUser(file, fmt.Sprint("user-", i), "orders", "password", false)
			if _, unreadable := ReadUsers(file); err != nil || unreadable != nil {
				t.Error(err, unreadable)
			}
		})
	}
	editing.Wait()
	users, err := ReadUsers(file)
	must(t, err)
	if left, _ := os.ReadDir(filepath.Dir(string(file))); len(users.Users) != 8 || len(left) != 1 {
		t.Errorf("%d users, and the folder holds %v", len(users.Users), left)
	}
}

func TestAnEditKeepsTheLinkAndTheMode(t *testing.T) {
	file, link := filepath.Join(t.TempDir(), "users.yaml"), filepath.Join(t.TempDir(), "link.yaml")
	wantMode := func(want os.FileMode) {
		t.Helper()
		if info, err := os.Stat(file); err != nil || info.Mode() != want {
			t.Fatalf("got %v, %v; want %s", info, err, want)
		}
	}
	must(t, AddUser(config.Path(file), "null", "yes", "password", false))
	wantMode(0o600)
	must(t, os.Chmod(file, 0o640))
	must(t, os.Symlink(file, link))
	must(t, AddUser(config.Path(link), "#0: [x]", "orders", "password", false))
	wantMode(0o640)
	if users, err := ReadUsers(config.Path(file)); err != nil || len(users.Users) != 2 || users.Users[1].Name != "null" {
		t.Errorf("got %+v, %v", users, err)
	}
}

// Never make this file anew: it stands for those that users keep.
func TestAFileOfVersion1StillOpens(t *testing.T) {
	users, err := ReadUsers("testdata/version1.yaml")
	must(t, err)
	must(t, converse(t, index(users), scram.Auth{User: "checkout", Pass: "example"}.AsSha512Mechanism()))
}
