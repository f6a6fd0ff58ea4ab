// Package specimen makes the records that tests, benchmarks and the demo share.
package specimen

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Order is a nested record with the mix of types that business events have.
type Order struct {
	ID         string            `avro:"id"         json:"id"`
	PlacedAt   int64             `avro:"placed_at"  json:"placed_at"`
	Status     string            `avro:"status"     json:"status"`
	Customer   Customer          `avro:"customer"   json:"customer"`
	Lines      []Line            `avro:"lines"      json:"lines"`
	Amount     float64           `avro:"amount"     json:"amount"`
	Gift       bool              `avro:"gift"       json:"gift"`
	Note       *string           `avro:"note"       json:"note"`
	Attributes map[string]string `avro:"attributes" json:"attributes"`
}

// Customer is who placed an Order.
type Customer struct {
	ID      int64   `avro:"id"      json:"id"`
	Name    string  `avro:"name"    json:"name"`
	Email   string  `avro:"email"   json:"email"`
	Address Address `avro:"address" json:"address"`
}

// Address is where a Customer lives.
type Address struct {
	Street   string `avro:"street"   json:"street"`
	City     string `avro:"city"     json:"city"`
	Postcode string `avro:"postcode" json:"postcode"`
	Country  string `avro:"country"  json:"country"`
}

// Line is one article of an Order.
type Line struct {
	SKU      string   `avro:"sku"      json:"sku"`
	Title    string   `avro:"title"    json:"title"`
	Qty      int32    `avro:"qty"      json:"qty"`
	Price    float64  `avro:"price"    json:"price"`
	Discount *float64 `avro:"discount" json:"discount"`
}

// Statuses are the values of Order.Status.
var Statuses = []string{"PLACED", "PAID", "SHIPPED", "CANCELLED"}

var words = []string{
	"walnut", "desk", "lamp", "steel", "kettle", "linen", "curtain", "oak", "shelf", "ceramic",
	"bowl", "wool", "blanket", "copper", "pan", "glass", "carafe", "folding", "chair", "outdoor",
}

// NewOrder returns an order with so many lines. The same seed gives the same order, and
// lengths and branches vary between seeds so that no benchmark can learn them by heart.
func NewOrder(seed uint64, lines int) Order {
	random := rand.New(rand.NewPCG(seed, 1))
	order := Order{
		ID: fmt.Sprintf("%08x-%04x-4%03x-a%03x-%012x",
			random.Uint32(), random.Uint32N(1<<16), random.Uint32N(1<<12), random.Uint32N(1<<12), random.Uint64N(1<<48)),
		PlacedAt: 1_790_000_000_000 + random.Int64N(1e9),
		Status:   Statuses[random.IntN(len(Statuses))],
		Customer: Customer{
			ID:    random.Int64N(1e8),
			Name:  phrase(random, 2),
			Email: phrase(random, 1) + "@shop.example",
			Address: Address{
				Street:   fmt.Sprint(1+random.IntN(300), " ", phrase(random, 2)),
				City:     phrase(random, 1),
				Postcode: fmt.Sprintf("%05d", random.IntN(1e5)),
				Country:  "NL",
			},
		},
		Lines:      make([]Line, lines),
		Gift:       random.IntN(4) == 0,
		Attributes: map[string]string{"channel": phrase(random, 1), "campaign": phrase(random, 2)},
	}
	if random.IntN(2) == 0 {
		order.Note = new(phrase(random, 6))
	}
	for i := range order.Lines {
		line := Line{
			SKU:   fmt.Sprintf("SKU-%08d", random.IntN(1e8)),
			Title: phrase(random, 4+random.IntN(4)),
			Qty:   1 + random.Int32N(90),
			Price: float64(1+random.IntN(50_000)) / 100,
		}
		if random.IntN(4) == 0 {
			line.Discount = new(float64(1+random.IntN(50)) / 100)
		}
		order.Lines[i] = line
		order.Amount += float64(line.Qty) * line.Price
	}
	return order
}

func phrase(random *rand.Rand, length int) string {
	picked := make([]string, length)
	for i := range picked {
		picked[i] = words[random.IntN(len(words))]
	}
	return strings.Join(picked, " ")
}
