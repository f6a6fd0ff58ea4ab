package batchtest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Read decodes whole batches, such as one partition's records in a request or a response, and
// checks their CRCs. For magic 0 and 1, each outer message is a batch.
func Read(data []byte) ([]Batch, error) {
	var batches []Batch
	for len(data) > 0 {
		entry, err := firstEntry(data)
		if err != nil {
			return nil, err
		}
		read := readBatch
		if entry[atMagic] < 2 {
			read = readOuterMessage
		}
		batch, err := read(entry)
		if err != nil {
			return nil, fmt.Errorf("batch %d: %w", len(batches), err)
		}
		batches, data = append(batches, batch), data[len(entry):]
	}
	return batches, nil
}

// Records is Read for those who want only the records.
func Records(data []byte) ([]Record, error) {
	batches, err := Read(data)
	var records []Record
	for _, batch := range batches {
		records = append(records, batch.Records...)
	}
	return records, err
}

func firstEntry(data []byte) ([]byte, error) {
	if len(data) <= atMagic {
		return nil, errors.New("a header is cut short")
	}
	size := 12 + int(binary.BigEndian.Uint32(data[8:]))
	if size < 26 || size > len(data) {
		return nil, errors.New("a length is wrong")
	}
	if !bytes.Equal(data[:size], Seal(bytes.Clone(data[:size]))) {
		return nil, errors.New("a CRC is wrong")
	}
	return data[:size], nil
}

func readBatch(entry []byte) (Batch, error) {
	var header kmsg.RecordBatch
	if err := header.ReadFrom(entry); err != nil {
		return Batch{}, err
	}
	plain, codec, err := decompress(int8(header.Attributes&7), header.Records)
	if err != nil {
		return Batch{}, err
	}
	b := Batch{
		Codec: codec, BaseOffset: header.FirstOffset, Timestamp: header.FirstTimestamp,
		Transactional: header.Attributes&transactionalBit != 0, Control: header.Attributes&controlBit != 0,
	}
	if header.ProducerID != -1 {
		b.Producer = &Producer{header.ProducerID, header.ProducerEpoch, header.FirstSequence}
	}
	delta := int32(-1)
	for len(plain) > 0 {
		length, n := binary.Varint(plain)
		if n <= 0 || length < 0 || length > int64(len(plain)-n) {
			return Batch{}, errors.New("a record's length is wrong")
		}
		var r kmsg.Record
		if err := r.ReadFrom(plain[:n+int(length)]); err != nil {
			return Batch{}, err
		}
		if len(r.Headers) == 0 {
			r.Headers = nil
		}
		b.Records = append(b.Records, Record{r.Key, r.Value, r.Headers, r.TimestampDelta64, r.OffsetDelta - delta - 1})
		plain, delta = plain[n+int(length):], r.OffsetDelta
	}
	if len(b.Records) != int(header.NumRecords) {
		return Batch{}, fmt.Errorf("it counts %d records and holds %d", header.NumRecords, len(b.Records))
	}
	b.TailGap = header.LastOffsetDelta - delta
	return b, nil
}

func readMessage(entry []byte) (m kmsg.MessageV1, err error) {
	if entry[atMagic] == 1 {
		err = m.ReadFrom(entry)
		return m, err
	}
	var old kmsg.MessageV0
	err = old.ReadFrom(entry)
	return kmsg.MessageV1{Offset: old.Offset, Attributes: old.Attributes, Key: old.Key, Value: old.Value}, err
}

// readOuterMessage takes the batch's offset and timestamp from its first record.
func readOuterMessage(entry []byte) (Batch, error) {
	outer, err := readMessage(entry)
	if err != nil {
		return Batch{}, err
	}
	b, set := Batch{Format: Format(2 - outer.Magic)}, entry
	if number := outer.Attributes & 7; number != 0 {
		if set, b.Codec, err = decompress(number, outer.Value); err != nil {
			return Batch{}, err
		}
	}
	var offset int64
	for ; len(set) > 0; set = set[len(entry):] {
		if entry, err = firstEntry(set); err != nil {
			return Batch{}, err
		}
		m, err := readMessage(entry)
		if err != nil {
			return Batch{}, err
		}
		if b.Records == nil {
			b.BaseOffset, b.Timestamp, offset = m.Offset, m.Timestamp, m.Offset-1
		}
		b.Records = append(b.Records, Record{m.Key, m.Value, nil, m.Timestamp - b.Timestamp, int32(m.Offset - offset - 1)})
		offset = m.Offset
	}
	if b.Format == Magic1 {
		b.BaseOffset += max(outer.Offset-offset, 0)
	}
	return b, nil
}
