//go:build interop

package kafkabed

import (
	"context"
	"fmt"
	"time"
)

// Patience bounds every wait. It is long because only a failing test uses it up.
const Patience = 3 * time.Minute

// Await tries the condition until it returns nil, and otherwise reports its last complaint.
func Await(ctx context.Context, condition func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		err := condition(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), err)
		case <-time.After(pause):
		}
	}
}
