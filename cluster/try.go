package cluster

import (
	"context"
	"fmt"
	"slices"
)

// Try connects to every bootstrap address and every broker, and says what fails.
func (c *Cluster) Try(ctx context.Context) (failures []error) {
	if err := c.Discover(ctx); err != nil {
		return []error{err}
	}
	for _, address := range slices.Sorted(slices.Values(c.candidates())) {
		link, err := c.dial(ctx, address)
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
