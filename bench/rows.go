package main

import (
	"fmt"
	"slices"

	"weir/internal/batchtest"
	"weir/internal/specimen"
)

// rows are the default run.
func rows() []row {
	all, usual, tenfold := targetRows(), untunedRows(1), untunedRows(10)
	for i := range usual {
		tenfold[i].name += "-x10"
		all = append(all, usual[i], tenfold[i])
	}
	return all
}

func targetRows() []row {
	orders := avroFormat.orders(1)
	clean, large := work{shape: orders}, work{shape: avroFormat.orders(10)}
	return []row{
		{"avro", "Avro, nested, 1 KB", besideRelay(clean, atLeast(0.42))},
		{"avro-small", "Avro, under 100 B", besideRelay(work{shape: smallRecords}, atLeast(0.30))},
		{"avro-snappy", "Avro, 1 KB, snappy", besideRelay(work{shape: orders, codec: batchtest.Snappy}, atLeast(0.18))},
		{"protobuf", "Protobuf, 1 KB", besideRelay(work{shape: protobufFormat.orders(1)}, atLeast(0.33))},
		{"json", "JSON Schema, 1 KB", besideRelay(work{shape: jsonFormat.orders(1)}, atLeast(0.13))},
		{"unchecked-produce", "Unchecked topic, Produce", besideRelay(work{shape: orders, unchecked: true}, atLeast(0.85))},
		{"unchecked-fetch", "Unchecked topic, Fetch", besideRelay(work{shape: orders, unchecked: true, fetch: true}, atLeast(0.85))},
		{"checked-fetch", "Checked on Fetch, Avro, 1 KB", besideWeir(work{shape: orders, fetch: true}, "Produce", clean, atLeast(0.9))},
		{"tag", "1% bad records, `tag`", besideWeir(work{shape: orders, action: "tag", badEvery: 100}, "clean", clean, atLeast(0.5))},
		{"quarantine", "1% bad records, `quarantine`", besideWeir(work{shape: orders, action: "quarantine", badEvery: 100}, "clean", clean, atLeast(0.5))},
		ruleRow(avroFormat, 1, "", atLeast(0.5)),
		ruleRow(avroFormat, 10, "-x10", target{}),
		ruleRow(protobufFormat, 1, "", atLeast(0.5)),
		ruleRow(jsonFormat, 1, "", atLeast(0.5)),
		{"tls", "TLS on both sides, Avro, 1 KB; the relay too", besideRelay(work{shape: orders, tls: true}, atLeast(0.45))},
		{"envelope", "Envelopes opened, Avro, 1 KB", besideWeir(work{shape: orders, sealed: true}, "not sealed", clean, atLeast(0.6))},
		{"envelope-x10", "Envelopes opened, Avro, 10 KB", besideWeir(work{shape: large.shape, sealed: true}, "not sealed", large, target{})},
		{"latency", "Round trip of one record", roundTrip},
		{"sidecar", "Sidecar", sidecar},
		{"connections", "10,000 idle connections", idleConnections(10_000)},
		{"topics", "10,000 topics and 1,000 contracts", besideWeir(work{shape: orders, topics: 10_000}, "one topic", clean, atLeast(1))},
		{"one-connection", "One busy connection: JSON Schema, 1 MB batches", coresUsed(work{shape: jsonFormat.orders(1), batchBytes: 1e6})},
	}
}

// ruleRow's rule reads a field that lies behind the order's lines.
func ruleRow(f format, kb int, suffix string, goal target) row {
	plain := work{shape: f.orders(kb)}
	ruled := plain
	ruled.rule, ruled.breaksRule = "message.amount > 0.0", f.order(specimen.NewOrder(1, 0))
	return row{"rule-" + f.name + suffix, fmt.Sprintf("One rule, %s, %d KB", f.title, kb), besideWeir(ruled, "no rule", plain, goal)}
}

// untunedRows have no targets. Each has one measure that grows with the scale.
func untunedRows(scale int) (all []row) {
	add := func(name string, w work, title string, size int) {
		all = append(all, row{name, fmt.Sprintf(title, size), besideRelay(w, target{})})
	}
	orders := avroFormat.orders(1)
	for _, codec := range slices.DeleteFunc(slices.Clone(batchtest.Codecs), func(c batchtest.Codec) bool { return c == batchtest.None }) {
		add(codec.String(), work{shape: orders, codec: codec, batchBytes: scale * usualBatch}, codec.String()+", %d KiB batches", 64*scale)
	}
	add("one-record", work{shape: avroFormat.orders(scale), batchBytes: oneRecord}, "Batches of one %d KB record", scale)
	add("large-batch", work{shape: orders, batchBytes: scale * 1e6}, "%d MB batches", scale)
	add("large-record", work{shape: avroFormat.orders(scale * 5000), batchBytes: oneRecord}, "%d MB records", 5*scale)
	add("partitions", work{shape: orders, partitions: 200 * scale, batchBytes: 4 * kib}, "%d partitions in a request, 4 KiB each", 200*scale)
	add("schemas", work{shape: orders, schemas: 20 * scale, batchBytes: scale * usualBatch}, "%d schemas in turn in each batch", 20*scale)
	add("magic1", work{shape: orders, magic: batchtest.Magic1, batchBytes: scale * usualBatch}, "Magic 1, %d KiB message sets", 64*scale)
	for _, f := range []format{avroFormat, protobufFormat, jsonFormat} {
		add("wide-"+f.name, work{shape: f.made(structure{fields: 500 * scale, depth: 1})}, f.title+", %d fields", 500*scale)
		add("deep-"+f.name, work{shape: f.made(structure{fields: 3, depth: 15 * scale})}, f.title+", %d levels deep", 15*scale)
		add("chinese-"+f.name, work{shape: f.chineseOrders(scale)}, f.title+", Chinese text, %d KB", scale)
	}
	return append(all,
		row{"scan", fmt.Sprintf("`weir scan`, %d MB", 30*scale), scan(30 * scale)},
		row{"replay", fmt.Sprintf("`weir dlq replay`, %d MB", 5*scale), replay(5 * scale)},
		row{"audit-verify", fmt.Sprintf("`weir audit verify`, %d MB of signed log", 10*scale), auditVerify(10 * scale)},
	)
}
