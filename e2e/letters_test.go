//go:build interop

package e2e

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestADeadLetterTopicTakesAnyTimestampThatItsSourceDoes(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, contractGateway(t), "quarantine", spread(1))
	tr.configure("message.timestamp.type", "LogAppendTime")
	tomorrow := time.Now().Add(24 * time.Hour).Truncate(time.Millisecond)
	client := franzAt(t, tr.settings(), kgo.DisableIdempotentWrite())
	must(t, client.ProduceSync(bounded(t), &kgo.Record{Topic: tr.topic, Value: []byte("junk"), Timestamp: tomorrow}).FirstErr())
	if letters := tr.deadLetters(); len(letters) != 1 || !letters[0].Timestamp.Equal(tomorrow) {
		t.Errorf("the letters are %+v", letters)
	}
}
