package config

import "time"

// AuditLog is where events are written. Without a path they go to standard output.
type AuditLog struct {
	Path    Destination `yaml:"path"`
	KeyFile Path        `yaml:"key_file"`
	Rotate  Rotation    `yaml:"rotate"`
	// Keep is 0 for ever.
	Keep Duration `yaml:"keep"`

	At Place
}

// Rotation says when the audit log moves on to a new file.
type Rotation struct {
	Size Size     `yaml:"size"`
	Age  Duration `yaml:"age"`

	At Place
}

func (a *AuditLog) setDefaults() { a.Rotate.setDefaults() }

func (r *Rotation) setDefaults() { r.Size, r.Age = 100*mebibyte, Duration(24*time.Hour) }

func (a *AuditLog) check() error {
	const minSize = Size(1024)
	for _, key := range []string{"rotate", "keep"} {
		if a.Path == "" && a.At.Has(key) {
			return a.At.Key(key).Errorf("has no effect on standard output; give audit.path, or remove it")
		}
	}
	if a.Rotate.Size < minSize {
		return a.Rotate.At.Key("size").Errorf("must be at least %s; write a unit, as in 100MiB", minSize)
	}
	return nil
}
