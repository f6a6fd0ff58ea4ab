//go:build interop

package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestTheAuditLogCountsAFloodExactlyAndVerifies(t *testing.T) {
	t.Parallel()
	const senders = 120
	tr := newTrial(t, newGateway(t, gatewayOptions{}), "tag", spread(1))
	for i, record := range tr.orders(1, strings.Repeat("x", senders)) {
		// Each comes from a new port, with a new client ID, and is stored at a new offset.
		response := askAt[*kmsg.ProduceResponse](t, tr.gateway.brokerAddress(0), fmt.Sprint("flood-", i), tr.produceRequest(record))
		if code := response.Topics[0].Partitions[0].ErrorCode; code != 0 {
			t.Fatalf("record %d got error %d", i, code)
		}
	}
	tr.awaitStored(senders)
	await(t, func(ctx context.Context) error {
		output, err := exec.CommandContext(ctx, weirBinary(t), "audit", "report", "--json", "--topic", tr.topic, tr.gateway.events).Output()
		if err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		var report struct{ Violations int }
		if must(t, json.Unmarshal(output, &report)); report.Violations != senders {
			return fmt.Errorf("the report counts %d violations, want %d", report.Violations, senders)
		}
		return nil
	})
}
