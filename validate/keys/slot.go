package keys

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"
)

const callTimeout = 10 * time.Second

// Service is a wrapped key, and the way to the service that unwraps it.
type Service interface {
	// identity is the same for settings that must give the same key, whatever the credentials.
	identity() string
	// unwrap's error is one line that says what to change, and holds no secret.
	unwrap(ctx context.Context) ([]byte, error)
}

// Wrapped is a key that a service must unwrap, with its name in the configuration.
type Wrapped struct {
	Name    string
	Service Service
}

// Fetch asks the service once, and keeps nothing.
func (w Wrapped) Fetch(ctx context.Context) (*Secret, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	raw, err := w.Service.unwrap(ctx)
	if err != nil {
		return nil, fmt.Errorf("key %s: %w", w.Name, err)
	}
	secret, err := newSecret(raw)
	if err != nil {
		return nil, fmt.Errorf("key %s: %w; wrap the key's own bytes, not their base64", w.Name, err)
	}
	return secret, nil
}

// Slot is the place of a key that weir holds, or will hold once its service has answered.
type Slot struct {
	secret atomic.Pointer[Secret]

	// The ring's lock guards the rest.
	wrapped  Wrapped
	fetching bool
	failure  error
}

// Filled returns the slot of a key that needs no service.
func Filled(secret *Secret) *Slot {
	slot := new(Slot)
	slot.secret.Store(secret)
	return slot
}

// Secret is nil until the key has been fetched, and never changes afterwards.
func (s *Slot) Secret() *Secret { return s.secret.Load() }

func (s *Slot) filled() bool { return s.Secret() != nil }
