package deadletter

import (
	"context"
	"testing"
	"time"
)

func TestAcknowledgedLettersCountThoughTheWaitForThemBeginsLate(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for range 100 {
		delivery := &Delivery{writer: new(Writer), ctx: ctx, began: time.Now(), pending: 2, settled: make(chan struct{})}
		delivery.done(nil)
		if err := delivery.Wait(); err != nil {
			t.Fatal(err)
		}
	}
}
