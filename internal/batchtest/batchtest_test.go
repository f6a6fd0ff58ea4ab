package batchtest

import (
	"reflect"
	"testing"
)

func TestReadReturnsWhatWasBuilt(t *testing.T) {
	for _, codec := range Codecs {
		current := Batch{
			Records: []Record{
				{Key: []byte{}, Value: make([]byte, 300)},
				{Key: []byte("k"), Headers: []Header{{Key: "h"}}, TimestampDelta: -5, Gap: 2},
			},
			Codec: codec, Producer: &Producer{7, 1, 30}, Transactional: true, BaseOffset: 100, Timestamp: 9000, TailGap: 1,
		}
		batches := []Batch{current}
		for _, format := range []Format{Magic1, Magic0} {
			old := Of([]byte("one"), make([]byte, 300))
			if old.Format, old.Codec, old.BaseOffset = format, codec, 200; codec == None {
				old.Records = old.Records[:1]
			}
			batches = append(batches, old)
		}
		var data []byte
		for _, b := range batches {
			data = append(data, b.Bytes()...)
		}
		if got, err := Read(data); err != nil || !reflect.DeepEqual(got, batches) {
			t.Errorf("%s: got %+v, %v", codec, got, err)
		}
		data[len(data)-1]++
		if _, err := Records(data); err == nil {
			t.Errorf("%s: took a wrong CRC", codec)
		}
	}
}
