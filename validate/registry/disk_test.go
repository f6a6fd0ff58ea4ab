package registry

import (
	"bytes"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"weir/validate/payload"
)

const ruleSet = `{"domainRules": [{"name":"r","expr":"a < b"}], "encodingRules":[], "enableAt":"ALL"}`

func (b *bed) useDisk() {
	b.options.CacheDir = filepath.Join(b.TempDir(), "cache")
	b.restart()
}

func (b *bed) files() []string {
	files, _ := filepath.Glob(filepath.Join(b.options.CacheDir, "*", "*"))
	return files
}

func (b *bed) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func TestWhatWasKnownSurvivesARestartDuringAnOutage(t *testing.T) {
	inBed(t, func(b *bed) {
		b.useDisk()
		b.add("base")
		q := b.add("a")
		b.reply("/ids/2", http.StatusOK, `{"schema":"x","metadata":null,"ruleSet":`+ruleSet+`,"references":[{"name":"n","subject":"base","version":1}]}`)
		before := map[Query]Answer[Definition]{}
		for _, q := range []Query{q, exists("a"), latest("a"), {ID: ID{GUID: b.registry.GUID("base", 1)}}} {
			before[q] = *b.ask(q)
		}
		if d := before[q].Program; string(d.RuleSet) != ruleSet || d.Metadata != nil {
			b.Errorf("the definition is %+v", d)
		}
		b.ask(byID(9))
		b.ask(exists("none"))
		b.registry.Intercept(nil)
		b.registry.Down()
		b.restart()
		for q, want := range before {
			want.AskedAt = time.Time{}
			if got := b.ask(q); !reflect.DeepEqual(*got, want) || b.Peek(q) != got {
				b.Errorf("got %+v, want %+v", *got, want)
			}
		}
		b.wantDoubt(byID(9), "503")
		b.wantDoubt(exists("none"), "503")
	})
}

func TestDiskIsNotBelievedWhileTheRegistryIsUp(t *testing.T) {
	inBed(t, func(b *bed) {
		b.useDisk()
		b.askInTurn([]Query{b.add("a"), b.add("b")})
		b.registry.Wipe()
		b.registry.Register("a", fixed("another"))
		b.restart()
		if b.ask(byID(1)).Program.Text != fixed("another").Schema || b.ask(byID(2)).Found {
			b.Error("an answer from disk was used")
		}
		b.registry.Down()
		b.restart()
		if b.ask(byID(1)).Program.Text != fixed("another").Schema {
			b.Error("the file was not replaced")
		}
		b.wantDoubt(byID(2), "503")
	})
}

func TestRefreshWritesOnlyChanges(t *testing.T) {
	inBed(t, func(b *bed) {
		b.useDisk()
		q := b.add("a")
		b.ask(q)
		synctest.Wait()
		b.check(os.RemoveAll(b.options.CacheDir))
		if b.keepUsing(15*refresh, q); len(b.files()) != 0 {
			b.Error("an unchanged answer was written again")
		}
		b.registry.DeleteSubject("a")
		b.keepUsing(refresh, q)
		b.registry.Down()
		b.restart()
		if v, _ := b.ask(q).VersionIn("a"); !v.Deleted {
			b.Errorf("the version on disk is %+v", v)
		}
	})
}

func TestRegistriesDoNotShareFiles(t *testing.T) {
	for _, other := range []Options{{URLs: []string{"http://other.invalid"}}, {URLs: []string{"http://registry.invalid"}, Username: "tenant"}} {
		inBed(t, func(b *bed) {
			b.useDisk()
			q := b.add("a")
			b.ask(q)
			b.registry.Down()
			b.options.URLs, b.options.Username = other.URLs, other.Username
			b.restart()
			b.wantDoubt(q, "503")
			b.check(os.Rename(b.files()[0], filepath.Join(b.disk.dir, fileName(q))))
			b.wantDoubt(q, "503")
		})
	}
}

func TestDamagedFileIsIgnoredAndLoggedOnce(t *testing.T) {
	for _, damage := range []func([]byte) []byte{
		func([]byte) []byte { return nil },
		func(data []byte) []byte { return data[:len(data)-9] },
		func(data []byte) []byte { return bytes.Replace(data, []byte("fixed"), []byte("fixes"), 1) },
	} {
		inBed(t, func(b *bed) {
			b.useDisk()
			q := b.add("a")
			b.ask(q)
			b.registry.Down()
			b.restart()
			data, err := os.ReadFile(b.files()[0])
			b.check(err)
			b.check(os.WriteFile(b.files()[0], damage(data), 0o600))
			b.wantDoubt(q, "503")
			b.wantDoubt(q, "503")
			if log := b.logged.String(); strings.Count(log, "it is damaged") != 1 {
				b.Errorf("log:\n%s", log)
			}
		})
	}
}

func TestFilesArePrivateAndBounded(t *testing.T) {
	inBed(t, func(b *bed) {
		b.options.MaxEntries = 10
		b.useDisk()
		b.askInTurn(b.addTopics(20))
		synctest.Wait()
		if n := len(b.files()); n < 10 || n > 11 {
			b.Errorf("%d files", n)
		}
		b.check(filepath.Walk(b.options.CacheDir, func(path string, info fs.FileInfo, err error) error {
			if err == nil && info.Mode().Perm()&0o077 != 0 {
				b.Errorf("%s has mode %v", path, info.Mode())
			}
			return err
		}))
	})
}

func TestFailedWritesAreLoggedOnceAndRetried(t *testing.T) {
	inBed(t, func(b *bed) {
		b.useDisk()
		b.check(os.RemoveAll(b.options.CacheDir))
		b.check(os.WriteFile(b.options.CacheDir, nil, 0o600))
		if _, err := Open(b.options, keepDefinition); err == nil || !strings.Contains(err.Error(), "registry.cache_dir") {
			b.Errorf("Open: %v", err)
		}
		b.askInTurn(b.addTopics(2))
		time.Sleep(5 * time.Minute)
		synctest.Wait()
		b.check(os.Remove(b.options.CacheDir))
		time.Sleep(3 * time.Minute)
		if log := b.logged.String(); strings.Count(log, "cannot write") != 1 || len(b.files()) != 4 {
			b.Errorf("%d files; log:\n%s", len(b.files()), log)
		}
	})
}

// The fixture stands for the files that users have. It is never made again.
func TestFormatOneStillOpens(t *testing.T) {
	inBed(t, func(b *bed) {
		b.options.CacheDir = b.TempDir()
		b.check(os.CopyFS(b.options.CacheDir, os.DirFS("testdata/cache-v1")))
		b.registry.Down()
		b.restart()
		order := Definition{
			Format: Avro, Text: `{"type":"record","name":"Order","fields":[{"name":"total","type":"Money"}]}`,
			References: []payload.Source{{Name: "Money", Text: fixed("Money").Schema}},
			RuleSet:    []byte(ruleSet), Metadata: []byte(`{"properties":{"owner":"sales"}}`),
		}
		a := b.ask(byID(2))
		if !reflect.DeepEqual(a.Program, order) || !reflect.DeepEqual(a.Versions, []Version{{"old-value", 1, true}, {"orders-value", 3, false}}) {
			b.Errorf("by ID: %+v", a)
		}
		if a := b.ask(Query{Kind: Latest, Context: "eu", Subject: "a/b"}); a.ID.Number != 2 || !reflect.DeepEqual(a.Program, order) {
			b.Errorf("latest: %+v", a)
		}
		if a := b.ask(Query{ID: ID{GUID: [16]byte{0xab, 15: 1}}}); a.Unusable == nil {
			b.Errorf("by GUID: %+v", a)
		}
		if !b.ask(exists("orders-value")).Found {
			b.Error("the subject is not found")
		}
	})
}
