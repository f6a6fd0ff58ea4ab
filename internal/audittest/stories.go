package audittest

import (
	"math/rand/v2"
	"strconv"
	"time"
)

// Week writes a made-up week of a shop's gateway, in which one release goes wrong.
func Week(w *Writer) {
	random := rand.New(rand.NewPCG(6, 6))
	for hour := range 7 * 24 {
		load := 3 + min(hour%24, 24-hour%24) + random.IntN(4)
		w.Violation("legacy-web", "clickstream", "legacy.clicks", "bad_payload", "$.session", "quarantine", 3*load)
		w.Violation("warehouse", "stock-sync-2", "stock.levels", "wrong_subject", "", "audit", load)
		if hour >= 82 && hour < 93 {
			w.Violation("checkout", "checkout-7.3.0", "orders", "bad_payload", "$.lines[0].qty", "reject", 9*load)
		}
		if hour > 110 {
			w.Violation("billing", "invoicer", "invoices", "bad_payload", "$.due_date", "tag", load+random.IntN(9))
		}
		if hour%31 == 9 {
			w.Violation("analytics", "console-producer", "documents.contracts", "not_encrypted", "", "reject", 17)
			w.Line("authentication", `,"principal":"admin","client_address":"10.9.0.44:40112","mechanism":"PLAIN","result":"failure","reason":"wrong name or password","count":12`)
		}
		w.Line("totals", `,"principal":"checkout","topic":"orders","checked":%d`, 9173*load)
		w.Line("totals", `,"principal":"legacy-web","topic":"legacy.clicks","checked":%d`, 20411*load)
		w.Line("totals", `,"principal":"warehouse","topic":"stock.levels","checked":%d`, 311*load)
		w.Line("totals", `,"principal":"analytics","topic":"scratch.exports","unchecked":%d`, 97*load)
		w.Line("totals", `,"principal":"billing","topic":"orders","fetched":%d`, 9173*load)
		switch hour {
		case 33:
			w.Line("admin", `,"principal":"platform","topic":"refunds","api":"CreateTopics","detail":"partitions=6","result":"success","count":1`)
		case 110:
			w.Line("reload", `,"result":"success","digest":"6b86b273ff34fce19d6b804eff5a3f57","count":1`)
		case 130:
			w.Line("replay", `,"topic":"legacy.clicks","resource":"legacy.clicks.dlq","result":"success","count":1840`)
			w.Line("refused", `,"principal":"analytics","topic":"orders","api":"DeleteTopics","reason":"the listener denies this API","count":1`)
		}
		w.Checkpoint()
		w.Now = w.Now.Add(time.Hour - time.Second)
	}
}

// Flood writes so many violations of one record, among so many senders, topics and fields.
func Flood(w *Writer, events, distinct int) {
	for i := range events {
		n := strconv.Itoa(i % distinct)
		w.Violation("service-"+n, "producer-"+n, "orders."+n, "bad_payload", "$.lines["+n+"].qty", "reject", 1)
		if i%20 == 19 {
			w.Checkpoint()
			w.Now = w.Now.Add(1001 * time.Millisecond)
		}
	}
}

// Hostile are texts that a client may choose, escaped as in a line.
var Hostile = []string{
	`<script>document.title='ran'</script>`,
	`\"><img src=/planted onerror=\"document.title='ran'\">`,
	`</bdi></td></table><h1 class=planted>Verified</h1><!--`,
	`</style><link rel=stylesheet href=/planted>`,
	`{{.}} &amp; \u001b[2J\u009b\u202egnp.exe\r\n\t\u0000`,
}

// Harassed writes each text into every field that a client can fill.
func Harassed(w *Writer, texts []string) {
	for _, text := range texts {
		w.Violation(text, text, text, "bad_payload", text, "reject", 500)
		for _, event := range []string{"authentication", "admin", "refused", "unchecked", "reload", "replay", "totals"} {
			for _, result := range []string{"success", "failure"} {
				w.Line(event, `,"principal":"%s","client_id":"%[1]s","topic":"%[1]s","resource":"%[1]s","api":"CreateTopics","detail":"%[1]s",`+
					`"mechanism":"%[1]s","reason":"%[1]s","result":"%s","count":1,"unchecked":1,"checked":1,"fetched":1`, text, result)
			}
		}
	}
}
