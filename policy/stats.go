package policy

import "weir/validate/registry"

// RegistryStats returns figures for metrics, or false where there is no registry.
func (p *Policy) RegistryStats() (stats registry.Stats, exists bool) {
	if p.schemas == nil {
		return stats, false
	}
	return p.schemas.Stats(), true
}

// HasKeys reports whether the settings name any key.
func (p *Policy) HasKeys() bool { return len(p.settings.Keys) > 0 }
