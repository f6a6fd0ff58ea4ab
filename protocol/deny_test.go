package protocol

import (
	"reflect"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
)

// populate gives every list two entries, and every name a value.
func populate(value reflect.Value) {
	switch value.Kind() {
	case reflect.Struct:
		for field, member := range value.Fields() {
			if field.IsExported() {
				populate(member)
			}
		}
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 2, 2))
		populate(value.Index(0))
		populate(value.Index(1))
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		populate(value.Elem())
	case reflect.String:
		value.SetString("named")
	case reflect.Int16, reflect.Int32:
		value.SetInt(1)
	}
}

// entryErrors counts authorisation errors, and reports entries that have no name.
func entryErrors(t *testing.T, call Call, value reflect.Value) (count int) {
	for field, member := range value.Fields() {
		switch {
		case field.Name == "ErrorCode" && member.Int() != 0:
			if !strings.HasSuffix(kerr.TypedErrorForCode(int16(member.Int())).Message, "AUTHORIZATION_FAILED") {
				t.Errorf("%s has the error %d", call, member.Int())
			}
			count++
		case member.Kind() == reflect.Slice && field.Type.Elem().Kind() == reflect.Struct:
			for _, entry := range member.Seq2() {
				count += entryErrors(t, call, entry)
				if name := entry.Field(0); name.Kind() == reflect.String && name.String() == "" && !entry.FieldByName("TopicID").IsValid() {
					t.Errorf("%s has an entry of %s with no name", call, field.Name)
				}
			}
		}
	}
	return count
}

func deniableRequests() (frames [][]byte) {
	for key := range Deniable() {
		for version := range MaxVersion(key) + 1 {
			request := key.Request()
			populate(reflect.ValueOf(request).Elem())
			request.SetVersion(version)
			_, frame := NewRequest(request)
			frames = append(frames, frame)
		}
	}
	return frames
}

func TestEveryVersionOfEveryDeniableAPIGetsAnAuthorisationError(t *testing.T) {
	for _, frame := range deniableRequests() {
		request, err := ParseRequest(frame)
		if err != nil {
			t.Fatal(err)
		}
		answer, err := Deny(request, "no")
		response := request.Key.Response()
		if err != nil || request.DecodeResponse(answer, response) != nil {
			t.Fatalf("%s: %v", request.Call, err)
		}
		if entryErrors(t, request.Call, reflect.ValueOf(response).Elem()) == 0 {
			t.Errorf("%s reads as a success: %+v", request.Call, response)
		}
	}
}

func FuzzDeny(f *testing.F) {
	for _, frame := range deniableRequests() {
		f.Add(frame[SizeLength:])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		request, err := ParseRequest(Frame(body))
		deniable := false
		for key := range Deniable() {
			deniable = deniable || key == request.Key
		}
		if err != nil || !deniable {
			return
		}
		if answer, err := Deny(request, "no"); err == nil && request.DecodeResponse(answer, request.Key.Response()) != nil {
			t.Errorf("the answer to %s cannot be read", request.Call)
		}
	})
}
