package registry

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"
)

const (
	// A registry may cap pages below the limit asked for, and does not say so. A first page
	// this long is followed by another call; a shorter one is taken to be whole.
	smallestPageCap = 10
	maxListingBytes = 128 << 20
)

var errListingShifted = errors.New("the registry's listing changed between its pages")

// listing is a list that the registry may cut into pages.
type listing[T any, K comparable] struct {
	name     string
	pageSize int
	timeout  time.Duration
	valid    func(T) bool
	key      func(T) K
}

// read returns each item once, and the number of calls that it took.
// Pages overlap: a deletion between two calls moves items to an earlier page,
// and one that was missed would be taken for a "no".
func (l listing[T, K]) read(e *errand, path string, deleted bool) (items []T, calls int, err error) {
	var firstPage []T
	seen := map[K]bool{}
	for offset, bytes := 0, 0; ; {
		page, size, err := l.page(e, path, deleted, offset)
		if err != nil {
			return nil, 0, err
		}
		if bytes += size; bytes > maxListingBytes {
			return nil, 0, fmt.Errorf("the registry's listing of %s is over the limit of %d MiB", l.name, maxListingBytes>>20)
		}
		before := len(items)
		for _, item := range page {
			if key := l.key(item); !seen[key] {
				seen[key] = true
				items = append(items, item)
			}
		}
		added := len(items) - before
		switch calls++; {
		case calls == 1:
			if firstPage = page; len(page) < smallestPageCap || e.ignoresOffset(l.name) {
				return items, calls, nil
			}
		case added == len(page):
			return nil, 0, errListingShifted
		case len(page) >= len(firstPage) && l.key(page[0]) == l.key(firstPage[0]):
			e.unpaged.Store(l.name, true)
			return items, calls, nil
		case added == 0 || len(page) < len(firstPage):
			return items, calls, nil
		}
		offset += len(page) - 1 - len(page)/50
	}
}

func (l listing[T, K]) page(e *errand, path string, deleted bool, offset int) (page []T, size int, err error) {
	query := url.Values{"limit": {strconv.Itoa(l.pageSize)}, "offset": {strconv.Itoa(offset)}}
	if deleted {
		query.Set("deleted", "true")
	}
	err = e.get(request{path: path + "?" + query.Encode(), maxBytes: 64 << 20, timeout: l.timeout, decode: func(body []byte) (ok bool) {
		page, ok = decodeList(body, l.valid)
		size = len(body)
		return ok
	}})
	return page, size, err
}

func (c *client) ignoresOffset(listing string) bool {
	_, ok := c.unpaged.Load(listing)
	return ok
}
