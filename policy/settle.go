package policy

import (
	"cmp"
	"context"
	"time"

	"weir/validate/registry"
)

// Lookup is a question that must be answered before there is a verdict.
type Lookup = registry.Query

// Patience is how long, and for whom, the registry is waited on.
type Patience struct {
	Arrived, Deadline time.Time
	Asker             *registry.Asker
}

// Pass judges some batches, and returns what is missing. After the last pass nothing more is looked up.
type Pass func(last bool) (missing []Lookup)

// Settle runs a pass, looks up what it misses, and runs it again, until it misses
// nothing. An error says why the last pass left something undecided.
func (p *Policy) Settle(ctx context.Context, patience Patience, pass Pass) error {
	missing := pass(false)
	if len(missing) == 0 {
		return nil
	}
	for {
		doubt := p.LookUp(ctx, patience, missing)
		if missing = pass(doubt != nil); len(missing) == 0 {
			return nil
		}
		if doubt != nil {
			return doubt
		}
	}
}

// LookUp asks every question, and returns why one has no answer.
func (p *Policy) LookUp(ctx context.Context, patience Patience, missing []Lookup) (doubt error) {
	ctx, cancel := context.WithDeadline(ctx, patience.Deadline)
	defer cancel()
	for _, query := range missing {
		_, err := p.schemas.Resolve(ctx, query, patience.Arrived, patience.Asker)
		doubt = cmp.Or(doubt, err)
	}
	return cmp.Or(doubt, ctx.Err())
}

// SettleBatch is Settle for one batch, whose verdict the given function gets from a judge.
func (p *Policy) SettleBatch(ctx context.Context, patience Patience, judge func() Verdict) (verdict Verdict, err error) {
	err = p.Settle(ctx, patience, func(bool) []Lookup {
		verdict = judge()
		return verdict.Missing
	})
	return verdict, err
}
