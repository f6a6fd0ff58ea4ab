package protocol

import (
	"bytes"
	"errors"
	"reflect"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func requestFrame(key kmsg.Key, version int16) []byte {
	request := key.Request()
	request.SetVersion(version)
	_, frame := NewRequest(request)
	return frame
}

func TestEveryOfferedRequestIsReadAsKmsgWritesIt(t *testing.T) {
	eachCall(func(call Call) {
		frame := requestFrame(call.Key, call.Version)
		SetRequestID(frame, call.CorrelationID)
		request, err := ParseRequest(frame)
		decoded := call.Key.Request()
		if err != nil || request.Call != call || string(request.ClientID) != "weir" || FrameSize(frame) != len(frame) ||
			request.Decode(decoded) != nil || !bytes.Equal(decoded.AppendTo(nil), request.Body) {
			t.Errorf("%s: %+v, %v", call, request, err)
		}
		for cut := SizeLength; cut < len(frame)-len(request.Body); cut++ {
			if _, err := ParseRequest(frame[:cut]); !errors.Is(err, ErrMalformed) {
				t.Errorf("%s, cut at %d: %v", call, cut, err)
			}
		}
	})
}

func TestResponsesHaveTheHeaderOfTheirVersion(t *testing.T) {
	for call, header := range map[Call][]byte{
		{kmsg.Metadata, 8, 7}:    {0, 0, 0, 9},
		{kmsg.Metadata, 9, 7}:    {0, 0, 0, 9, 0},
		{kmsg.ApiVersions, 3, 7}: {0, 0, 0, 9},
	} {
		response := call.Key.Response()
		frame := call.EncodeResponse(response)
		if id, ok := ResponseID(frame); !ok || id != 7 {
			t.Errorf("%s has the ID %d", call, id)
		}
		if SetResponseID(frame, 9); !bytes.Equal(frame, Frame(response.AppendTo(header))) {
			t.Errorf("%s: %x", call, frame)
		}
		if err := call.DecodeResponse(frame[:len(frame)-2], response); !errors.Is(err, ErrMalformed) {
			t.Errorf("%s, cut short: %v", call, err)
		}
	}
}

func TestPromise1NothingUncheckedGetsThrough_WhatWeirCannotReadIsRefused(t *testing.T) {
	for _, call := range []Call{
		{Key: kmsg.Produce, Version: MaxVersion(kmsg.Produce) + 1}, {Key: kmsg.Produce, Version: -1},
		{Key: kmsg.Envelope}, {Key: kmsg.ApiVersions, Version: 5}, {Key: kmsg.MaxKey + 1}, {Key: -1},
	} {
		frame := Frame([]byte{byte(call.Key >> 8), byte(call.Key), byte(call.Version >> 8), byte(call.Version), 0, 0, 0, 0, 0, 0, 0})
		if request, err := ParseRequest(frame); !errors.Is(err, ErrUnsupported) || request.Call != call {
			t.Errorf("%s: %+v, %v", call, request.Call, err)
		}
	}
}

func TestVersionsAreClampedAndNoMinimumIsRaised(t *testing.T) {
	api := func(key kmsg.Key, lowest, highest int16) kmsg.ApiVersionsResponseApiKey {
		return kmsg.ApiVersionsResponseApiKey{ApiKey: int16(key), MinVersion: lowest, MaxVersion: highest}
	}
	for version := range int16(maxAPIVersions + 1) {
		call, response := Call{kmsg.ApiVersions, version, 7}, kmsg.NewPtrApiVersionsResponse()
		response.ApiKeys = []kmsg.ApiVersionsResponseApiKey{
			api(kmsg.Produce, 0, 99), api(kmsg.Fetch, 4, 11), api(kmsg.Metadata, 98, 99), api(kmsg.Envelope, 0, 0), api(999, 0, 1), api(kmsg.ApiVersions, 0, 5),
		}
		frame, err := ClampVersions(call, call.EncodeResponse(response))
		if err != nil {
			t.Fatal(err)
		}
		want := []kmsg.ApiVersionsResponseApiKey{api(kmsg.Produce, 0, MaxVersion(kmsg.Produce)), api(kmsg.Fetch, 4, 11), api(kmsg.ApiVersions, 0, 4)}
		if err := call.DecodeResponse(frame, response); err != nil || !reflect.DeepEqual(response.ApiKeys, want) {
			t.Errorf("v%d: %+v, %v", version, response.ApiKeys, err)
		}
	}
}

func TestARefusalOfApiVersionsIsInVersionZero(t *testing.T) {
	call := Call{kmsg.ApiVersions, 4, 7}
	own := VersionsTooNew(call)
	brokers, err := ClampVersions(call, bytes.Clone(own))
	response := kmsg.NewPtrApiVersionsResponse()
	if err := errors.Join(err, Call{Key: kmsg.ApiVersions}.DecodeResponse(own, response)); err != nil || !bytes.Equal(own, brokers) ||
		response.ErrorCode != kerr.UnsupportedVersion.Code || response.ApiKeys[0].MaxVersion != maxAPIVersions {
		t.Errorf("%x, %x: %+v, %v", own, brokers, response, err)
	}
}

func FuzzParseRequest(f *testing.F) {
	for _, key := range []kmsg.Key{kmsg.Produce, kmsg.Metadata, kmsg.ApiVersions} {
		f.Add(requestFrame(key, 0)[SizeLength:])
		f.Add(requestFrame(key, MaxVersion(key))[SizeLength:])
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		request, err := ParseRequest(Frame(content))
		if err == nil && (request.Version > MaxVersion(request.Key) || !bytes.HasSuffix(content, request.Body)) ||
			err != nil && !errors.Is(err, ErrMalformed) && !errors.Is(err, ErrUnsupported) {
			t.Errorf("%+v, %v", request, err)
		}
	})
}
