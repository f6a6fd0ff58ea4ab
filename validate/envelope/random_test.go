package envelope

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"weir/internal/specimen"
	"weir/validate/keys"
)

// The bound on refusing true ciphertext rests on this alone.
func TestEveryBetIsFair(t *testing.T) {
	prior := 0.0
	for _, count := range expected {
		prior += count
	}
	for seen, payout := range payouts {
		if mean := (prior + float64(seen)) * payout / 256; math.Abs(mean-1) > 1e-12 {
			t.Errorf("after %d bytes, a random one multiplies the stake by %v on average", seen, mean)
		}
	}
}

func TestCiphertextPassesWhateverItsNonce(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	buffer := make([]byte, 400)
	for i := range 300_000 {
		envelope := buffer[:keys.Overhead+i%(len(buffer)-keys.Overhead)]
		_, _ = random.Read(envelope[keys.NonceSize:]) // the nonce is a counter at zero
		if plainlyNotCiphertext(envelope) {
			t.Fatalf("refused %x", envelope)
		}
	}
}

func TestPlaintextIsRefusedFromTheLengthThatTheDocsGive(t *testing.T) {
	const documented = 100
	for seed := range uint64(200) {
		order := specimen.NewOrder(seed, 3)
		noise := make([]byte, documented)
		_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(noise)
		for name, plaintext := range map[string][]byte{
			"JSON":     order.JSON(),
			"Avro":     specimen.Framed(1, order.Avro()),
			"Protobuf": specimen.Framed(1, order.Protobuf()),
			"base64":   base64.StdEncoding.AppendEncode(nil, noise)[:documented],
			"hex":      hex.AppendEncode(nil, noise)[:documented],
			"Japanese": []byte(strings.Repeat("お客様の口座番号と残高は以下の通りです。", 2)),
			"UTF-16":   bytes.Repeat([]byte("I\x00B\x00A\x00N\x00 \x00"), 10),
			"zeros":    make([]byte, keys.Overhead+4),
		} {
			if !plainlyNotCiphertext(plaintext) {
				t.Errorf("%s of %d bytes passes (seed %d)", name, len(plaintext), seed)
			}
		}
	}
}
