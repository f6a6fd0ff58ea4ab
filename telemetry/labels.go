package telemetry

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"weir/audit"
	"weir/validate"
)

// other stands for any value that has no series of its own. No topic can have this name.
const other = "(other)"

// The values of each label but the topic. The last of a list takes whatever is not in it.
var (
	directions = [...]string{"produce", "fetch"}
	batchAPIs  = [len(directions)]string{"Produce", "Fetch"}
	outcomes   = [...]audit.Outcome{
		audit.Clean, audit.Audited, audit.Tagged, audit.Quarantined, audit.Dropped, audit.Rejected, audit.Retried, audit.NotChecked,
	}
	codes = [...]validate.Code{
		validate.NoSchemaID, validate.UnknownSchema, validate.WrongSubject, validate.WrongFormat, validate.UnusableSchema,
		validate.BadPayload, validate.RuleFailed, validate.MissingKey, validate.MissingHeader, validate.ReservedHeader,
		validate.Tombstone, validate.TooLarge, validate.WrongPartition, validate.ProducerNotAllowed, validate.WeakDelivery,
		validate.NotEncrypted, validate.UnknownKey, validate.BadEnvelope, other,
	}
	mechanisms = [...]string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "GSSAPI", "AWS_MSK_IAM", "certificate", "anonymous", other}
	results    = [...]audit.Result{audit.Success, audit.Failure}
)

func place[V comparable](values []V, value V) int {
	if i := slices.Index(values, value); i >= 0 {
		return i
	}
	return len(values) - 1
}

func label[V ~string](name string, value V) attribute.KeyValue {
	return attribute.String(name, string(value))
}

func labelled(labels ...attribute.KeyValue) metric.MeasurementOption {
	return metric.WithAttributeSet(attribute.NewSet(labels...))
}

func resultLabel(result audit.Result) attribute.KeyValue {
	return label("result", results[place(results[:], result)])
}

// apiLabel is for a refusal. One that names no request is of a batch.
func apiLabel(event *audit.Event) attribute.KeyValue {
	name := cmp.Or(event.API, batchAPIs[place(directions[:], cmp.Or(event.Direction, directions[0]))])
	for key := range int16(kmsg.MaxKey + 1) {
		if kmsg.NameForKey(key) == name {
			return label("api", name)
		}
	}
	return label("api", other)
}
