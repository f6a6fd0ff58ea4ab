package protobuf

import (
	"embed"
	"strings"

	_ "google.golang.org/genproto/googleapis/type/calendarperiod" // built-in import
	_ "google.golang.org/genproto/googleapis/type/color"          // built-in import
	_ "google.golang.org/genproto/googleapis/type/date"           // built-in import
	_ "google.golang.org/genproto/googleapis/type/datetime"       // built-in import
	_ "google.golang.org/genproto/googleapis/type/dayofweek"      // built-in import
	_ "google.golang.org/genproto/googleapis/type/decimal"        // built-in import
	_ "google.golang.org/genproto/googleapis/type/expr"           // built-in import
	_ "google.golang.org/genproto/googleapis/type/fraction"       // built-in import
	_ "google.golang.org/genproto/googleapis/type/interval"       // built-in import
	_ "google.golang.org/genproto/googleapis/type/latlng"         // built-in import
	_ "google.golang.org/genproto/googleapis/type/localized_text" // built-in import
	_ "google.golang.org/genproto/googleapis/type/money"          // built-in import
	_ "google.golang.org/genproto/googleapis/type/month"          // built-in import
	_ "google.golang.org/genproto/googleapis/type/phone_number"   // built-in import
	_ "google.golang.org/genproto/googleapis/type/postaladdress"  // built-in import
	_ "google.golang.org/genproto/googleapis/type/quaternion"     // built-in import
	_ "google.golang.org/genproto/googleapis/type/timeofday"      // built-in import
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoregistry"
	_ "google.golang.org/protobuf/types/known/anypb"           // built-in import
	_ "google.golang.org/protobuf/types/known/apipb"           // built-in import
	_ "google.golang.org/protobuf/types/known/durationpb"      // built-in import
	_ "google.golang.org/protobuf/types/known/emptypb"         // built-in import
	_ "google.golang.org/protobuf/types/known/fieldmaskpb"     // built-in import
	_ "google.golang.org/protobuf/types/known/sourcecontextpb" // built-in import
	_ "google.golang.org/protobuf/types/known/structpb"        // built-in import
	_ "google.golang.org/protobuf/types/known/timestamppb"     // built-in import
	_ "google.golang.org/protobuf/types/known/typepb"          // built-in import
	_ "google.golang.org/protobuf/types/known/wrapperspb"      // built-in import
)

//go:embed confluent
var confluentFiles embed.FS

// builtIn returns a file that schemas may import without a reference, or nil.
func builtIn(name string) (*file, error) {
	// Confluent's clients have shipped these files under confluent/types too.
	if text, err := confluentFiles.ReadFile(strings.Replace(name, "confluent/types/", "confluent/type/", 1)); err == nil {
		return parse(name, string(text))
	}
	// Other packages of this program register files too, which are none of a schema's business.
	if strings.HasPrefix(name, "google/protobuf/") || strings.HasPrefix(name, "google/type/") {
		if descriptor, err := protoregistry.GlobalFiles.FindFileByPath(name); err == nil {
			return &file{proto: protodesc.ToFileDescriptorProto(descriptor)}, nil
		}
	}
	return nil, nil
}
