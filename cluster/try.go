package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Try connects to every bootstrap address and every broker, logs in with every account, and says what fails.
func (c *Cluster) Try(ctx context.Context) (failures []error) {
	if err := c.Discover(ctx); err != nil && !errors.Is(err, ErrLogin) {
		return []error{err}
	}
	accounts := c.Accounts()
	for _, name := range slices.Sorted(maps.Keys(accounts.byName)) {
		if err := c.tryAccount(ctx, accounts.byName[name]); err != nil {
			failures = append(failures, err)
		}
	}
	for _, address := range slices.Sorted(slices.Values(c.candidates())) {
		link, err := c.dial(ctx, address, accounts.scout)
		if err == nil {
			_, err = AskVersions(link.Ask)
			link.Close()
		}
		switch {
		case err == nil:
		case slices.Contains(c.bootstrap, address):
			failures = append(failures, fmt.Errorf("%s does not answer (%w); start that broker, or correct upstream.bootstrap", address, err))
		default:
			failures = append(failures, fmt.Errorf("a broker advertises %s, which does not answer (%w); correct its advertised.listeners", address, err))
		}
	}
	return failures
}

func (c *Cluster) tryAccount(ctx context.Context, account *Account) error {
	err := c.visit(ctx, account, func(link *Link) error {
		if err := link.LogIn(ctx, account, link.Ask); err != nil {
			return err
		}
		if _, err := c.AskMetadata(link.Ask, link.Versions); err != nil {
			return fmt.Errorf("%s does not serve it (%w); if the brokers demand SASL, give it a mechanism", link.Address, err)
		}
		return nil
	})
	if err != nil && !errors.Is(err, ErrLogin) {
		return fmt.Errorf("account %q: %w", account.Name, err)
	}
	return err
}
