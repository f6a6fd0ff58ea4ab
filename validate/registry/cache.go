// Package registry asks a Schema Registry about schemas and subjects, and remembers the answers.
package registry

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/sr"

	"weir/validate/payload"
)

// Options say which registry to ask, and how.
type Options struct {
	URLs                      []string
	Username, Password, Token string
	TLS                       *tls.Config
	Refresh                   time.Duration
	MaxRPS                    float64
	CacheDir                  string
	Logger                    *slog.Logger
}

// Asker is one client connection.
type Asker struct{ source string }

// NewAsker returns the Asker of a connection from the host source.
func NewAsker(source string) *Asker { return &Asker{source: source} }

// Cache holds the registry's answers, with schemas compiled to programs of type P.
type Cache[P any] struct {
	client  *sr.Client
	compile func(Definition) (P, error)
	answers sync.Map
}

// Open does not wait for the network.
func Open[P any](o Options, compile func(Definition) (P, error)) (*Cache[P], error) {
	client, err := sr.NewClient(sr.URLs(o.URLs...))
	return &Cache[P]{client: client, compile: compile}, err
}

// Close forgets every answer.
func (c *Cache[P]) Close() { c.answers.Clear() }

// Ping asks the registry for its subjects.
func (c *Cache[P]) Ping(ctx context.Context) error {
	_, err := c.client.Subjects(ctx)
	return err
}

// Peek returns what is known, or nil.
func (c *Cache[P]) Peek(q Query) *Answer[P] {
	found, _ := c.answers.Load(q)
	a, _ := found.(*Answer[P])
	return a
}

// Resolve returns an answer that was asked for at since or later.
func (c *Cache[P]) Resolve(ctx context.Context, q Query, since time.Time, _ *Asker) (*Answer[P], error) {
	if a := c.Peek(q); a != nil && !a.AskedAt.Before(since) {
		return a, nil
	}
	a := &Answer[P]{AskedAt: time.Now(), ID: q.ID}
	err := c.ask(sr.InContext(ctx, q.Context), q, a)
	if no, ok := errors.AsType[*sr.ResponseError](err); err != nil && (!ok || no.ErrorCode/100 != 404) {
		return nil, err
	}
	a.Found = err == nil
	c.answers.Store(q, a)
	return a, nil
}

func (c *Cache[P]) ask(ctx context.Context, q Query, a *Answer[P]) error {
	var schema sr.Schema
	if q.Kind == ByID {
		var err error
		if schema, err = c.client.SchemaByID(ctx, int(q.ID.Number)); err != nil {
			return err
		}
		versions, err := c.client.SchemaVersionsByID(ctx, int(q.ID.Number))
		if err != nil {
			return err
		}
		for _, v := range versions {
			a.Versions = append(a.Versions, Version{Subject: v.Subject, Number: v.Version})
		}
		slices.SortFunc(a.Versions, func(a, b Version) int { return strings.Compare(a.Subject, b.Subject) })
	} else {
		latest, err := c.client.SchemaByVersion(ctx, q.Subject, -1)
		if err != nil || q.Kind == SubjectExists {
			return err
		}
		schema, a.ID, a.Versions = latest.Schema, ID{Number: int32(latest.ID)}, []Version{{Subject: q.Subject, Number: latest.Version}}
	}
	a.Format = Format(strings.ToLower(schema.Type.String()))
	definition := Definition{Format: a.Format, Text: schema.Schema}
	if err := c.addReferences(ctx, &definition, schema); err != nil {
		return err
	}
	a.Program, a.Unusable = c.compile(definition)
	return nil
}

func (c *Cache[P]) addReferences(ctx context.Context, d *Definition, schema sr.Schema) error {
	for _, ref := range schema.References {
		target, err := c.client.SchemaByVersion(sr.WithParams(ctx, sr.ShowDeleted), ref.Subject, ref.Version)
		if err != nil {
			return err
		}
		if err := c.addReferences(ctx, d, target.Schema); err != nil {
			return err
		}
		if source := (payload.Source{Name: ref.Name, Text: target.Schema.Schema}); !slices.Contains(d.References, source) {
			d.References = append(d.References, source)
		}
	}
	return nil
}
