package policy

import (
	"context"
	"sync"

	"weir/config"
	"weir/tls"
	"weir/validate/keys"
)

// FetchKey reads a key that weir holds from its file, or asks its service once.
func FetchKey(ctx context.Context, key *config.Key) (*keys.Secret, error) {
	if key.File != "" {
		return readKey(key)
	}
	wrapped, err := wrappedKey(key)
	if err != nil {
		return nil, err
	}
	return wrapped.Fetch(ctx)
}

func readKey(key *config.Key) (*keys.Secret, error) {
	at := key.At
	if at.Has("file") { // and not on the command line
		at = at.Key("file")
	}
	text, err := config.ReadText(key.File)
	if err != nil {
		return nil, at.Errorf("%v", err)
	}
	secret, err := keys.Parse(text)
	if err != nil {
		return nil, at.Errorf("%s: %v; give 32 bytes in base64, as weir envelope keygen writes them", key.File, err)
	}
	return secret, nil
}

func wrappedKey(key *config.Key) (keys.Wrapped, error) {
	if k := key.KMS; k != nil {
		service := keys.KMS{Region: k.Region, Endpoint: string(k.Endpoint), KeyID: k.KeyID, Context: k.Context, Wrapped: k.Wrapped}
		return keys.Wrapped{Name: key.Name, Service: service}, nil
	}
	v := key.Vault
	security, err := tls.Client(v.TLS)
	return keys.Wrapped{Name: key.Name, Service: keys.Vault{
		Address: string(v.Address), Token: v.Token, Namespace: v.Namespace, TLS: security,
		Mount: v.Mount, TransitKey: v.TransitKey, Wrapped: v.Wrapped,
	}}, err
}

// holdKeys gives each key that weir holds a slot, by name. It does not wait for a service.
func holdKeys(settings []config.Key, ring *keys.Ring) (map[string]*keys.Slot, error) {
	slots := map[string]*keys.Slot{}
	var wanted []keys.Wrapped
	for i := range settings {
		switch key := &settings[i]; {
		case key.File != "":
			secret, err := readKey(key)
			if err != nil {
				return nil, err
			}
			slots[key.Name] = keys.Filled(secret)
		case key.Held():
			wrapped, err := wrappedKey(key)
			if err != nil {
				return nil, err
			}
			wanted = append(wanted, wrapped)
		}
	}
	if ring != nil {
		for i, slot := range ring.Hold(wanted) {
			slots[wanted[i].Name] = slot
		}
	}
	return slots, nil
}

// TryKeys fetches every key that weir holds, all at once. A nil result is a key that came.
func TryKeys(ctx context.Context, settings []config.Key) []error {
	failures := make([]error, len(settings))
	var calls sync.WaitGroup
	for i := range settings {
		if key := &settings[i]; key.Held() {
			calls.Go(func() { _, failures[i] = FetchKey(ctx, key) })
		}
	}
	calls.Wait()
	return failures
}
