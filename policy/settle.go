package policy

import (
	"cmp"
	"context"
	"time"

	"weir/validate/keys"
	"weir/validate/registry"
)

// Lookup is a question that must be answered before there is a verdict.
type Lookup struct {
	schema registry.Query
	// anyKey is set instead where the arrival of one of these keys is awaited.
	anyKey *[]*keys.Slot
}

func (j *Judge) lookups(missingKeys []*keys.Slot) []Lookup {
	j.missing = j.missing[:0]
	for _, query := range j.scratch.Missing {
		j.missing = append(j.missing, Lookup{schema: query})
	}
	if len(missingKeys) > 0 {
		j.missing = append(j.missing, Lookup{anyKey: new(missingKeys)})
	}
	return j.missing
}

// Patience is how long, and for whom, the registry and key services are waited on.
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
	for _, lookup := range missing {
		var err error
		switch {
		case lookup.anyKey != nil:
			err = p.ring.Await(ctx, *lookup.anyKey)
		case lookup.schema.Kind == registry.Compatibility:
			_, err = p.schemas.ResolveLevel(ctx, lookup.schema)
		default:
			_, err = p.schemas.Resolve(ctx, lookup.schema, patience.Arrived, patience.Asker)
		}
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
