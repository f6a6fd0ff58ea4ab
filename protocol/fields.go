package protocol

import "github.com/twmb/franz-go/pkg/kbin"

// fields reads the types whose encoding depends on whether a version is flexible.
type fields struct {
	kbin.Reader
	flexible bool
}

func (f *fields) count() int {
	if f.flexible {
		return max(0, int(f.CompactArrayLen()))
	}
	return max(0, int(f.ArrayLen()))
}

func (f *fields) bytes() []byte {
	if f.flexible {
		return f.CompactNullableBytes()
	}
	return f.NullableBytes()
}

func (f *fields) text() []byte {
	if f.flexible {
		return f.CompactNullableBytes()
	}
	if length := f.Int16(); length >= 0 {
		return f.Span(int(length))
	}
	return nil
}

func (f *fields) tags() {
	if f.flexible {
		skipTags(&f.Reader)
	}
}

// pieces writes a frame around byte strings that are too large to be worth copying.
type pieces struct {
	done     [][]byte
	open     []byte
	flexible bool
}

func (p *pieces) length(n int) {
	if p.flexible {
		p.open = kbin.AppendCompactArrayLen(p.open, n)
	} else {
		p.open = kbin.AppendArrayLen(p.open, n)
	}
}

func (p *pieces) text(text []byte) {
	if p.flexible {
		p.open = kbin.AppendCompactBytes(p.open, text)
	} else {
		p.open = kbin.AppendString(p.open, string(text))
	}
}

func (p *pieces) borrowed(data []byte) {
	if data == nil {
		p.length(-1)
		return
	}
	p.length(len(data))
	p.done, p.open = append(p.done, p.open, data), nil
}

func (p *pieces) tags() {
	if p.flexible {
		p.open = append(p.open, 0)
	}
}

func (p *pieces) frame() [][]byte {
	all, size := p.done, 0
	if len(p.open) > 0 {
		all = append(all, p.open)
	}
	for _, piece := range all {
		size += len(piece)
	}
	setSize(all[0], size)
	return all
}
