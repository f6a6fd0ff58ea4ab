package budget

import (
	"context"
	"slices"
)

// Lease is the buffers of one job. One goroutine uses it, and may use it again after Release.
type Lease struct {
	ctx       context.Context
	pool      *Pool
	tenant    *Tenant
	held      []holding
	onReserve bool
}

type holding struct {
	*buffer
	shared, kept bool
}

// Lease returns an empty lease, whose waits end with ctx. The tenant is nil for a job that no client can hold up.
func (p *Pool) Lease(ctx context.Context, tenant *Tenant) *Lease {
	return &Lease{ctx: ctx, pool: p, tenant: tenant}
}

// Grow returns a buffer with the contents of buf and at least the given capacity, and
// waits if there is no room. If buf came from this lease, it is invalid afterwards.
func (l *Lease) Grow(buf []byte, capacity int) ([]byte, error) {
	if capacity <= cap(buf) {
		return buf, nil
	}
	size := roundUp(capacity)
	if !l.onReserve {
		var err error
		if l.onReserve, err = l.pool.take(l, size); err != nil {
			return nil, err
		}
	}
	return l.replace(buf, holding{buffer: newBuffer(size), shared: !l.onReserve}), nil
}

// GrowIfSpare is Grow for memory that the caller can do without. It never waits.
func (l *Lease) GrowIfSpare(buf []byte, capacity int) ([]byte, bool) {
	if capacity <= cap(buf) {
		return buf, true
	}
	size := roundUp(capacity)
	if !l.pool.takeSpare(l, size) {
		return buf, false
	}
	return l.replace(buf, holding{buffer: newBuffer(size), shared: true}), true
}

// OnReserve reports whether others are kept waiting until this lease is released.
func (l *Lease) OnReserve() bool { return l.onReserve }

// Holds reports whether the lease has any buffer.
func (l *Lease) Holds() bool { return len(l.held) > 0 }

// Append adds data to nil or to an earlier result. That buffer outlasts Trim.
func (l *Lease) Append(kept, data []byte) ([]byte, error) {
	if need := max(1, len(kept)+len(data)); need > cap(kept) {
		var err error
		if kept, err = l.Grow(kept, max(need, cap(kept)+cap(kept)/4)); err != nil {
			return nil, err
		}
		l.held[slices.IndexFunc(l.held, func(h holding) bool { return h.startsAt(kept) })].kept = true
	}
	return append(kept, data...), nil
}

// Trim gives back every buffer but those from Append.
func (l *Lease) Trim() { l.release(false) }

// Release gives back every buffer.
func (l *Lease) Release() { l.release(true) }

func (l *Lease) release(all bool) {
	needsReserve := false
	l.held = slices.DeleteFunc(l.held, func(h holding) bool {
		if h.kept && !all {
			needsReserve = needsReserve || !h.shared
			return false
		}
		l.drop(h)
		return true
	})
	if l.onReserve && !needsReserve {
		l.onReserve = false
		l.pool.giveReserve()
	}
}

func (l *Lease) replace(old []byte, next holding) []byte {
	grown := next.bytes[:copy(next.bytes, old)]
	if i := slices.IndexFunc(l.held, func(h holding) bool { return h.startsAt(old) }); i >= 0 {
		l.drop(l.held[i])
		l.held[i] = next
	} else {
		l.held = append(l.held, next)
	}
	return grown
}

func (l *Lease) drop(h holding) {
	size := len(h.bytes)
	h.recycle()
	if h.shared {
		l.pool.give(l, size)
	}
}
