package main

import (
	"context"
	"os"
	"time"

	"weir/audit"
	"weir/config"
)

const lookForChangesEvery = 500 * time.Millisecond

// reloadUntil reloads on each hang-up signal and each changed file.
func (r *running) reloadUntil(ctx context.Context, from source, hangUps <-chan os.Signal) {
	ticker := time.NewTicker(lookForChangesEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-hangUps:
		case <-ticker.C:
			if !from.Watch.Changed() {
				continue
			}
		}
		earlier := from.Watch
		from.Watch = new(config.Watch)
		event := audit.Event{Kind: audit.Reload, Result: audit.Success, Count: 1}
		if err := r.reload(&from); err != nil {
			from.Watch.Keep(earlier)
			// A broken policy must not keep a removed user in, or a renewed certificate out.
			if err := r.server.ReloadCredentials(r.settings); err != nil {
				r.logger.Error("the old certificates and users stay in force, less any user who was removed", "error", err)
			}
			event.Result, event.Reason = audit.Failure, err.Error()
			r.logger.Error("the reload failed, and the old policy stays in force", "error", err)
		} else {
			r.logger.Info("reloaded", "mode", r.settings.Mode, "contracts", len(r.settings.Topics), "digest", r.contracts.Digest())
		}
		event.Digest = r.contracts.Digest()
		// A full disk must not stand between an operator and mode: observe.
		if r.events.Record(event) != nil {
			r.events.Note(event)
		}
	}
}

func (r *running) reload(from *source) error {
	settings, err := from.load()
	if err != nil {
		return err
	}
	for _, key := range settings.KeepFixed(r.settings) {
		r.logger.Warn("this change takes effect only with a restart", "key", key)
	}
	contracts, err := r.contracts.next(settings, r.logger)
	if err != nil {
		return err
	}
	if err := r.server.ReloadCredentials(settings); err != nil {
		if contracts.schemas != r.contracts.schemas {
			contracts.closeRegistry()
		}
		return err
	}
	r.server.SetPolicy(contracts.Policy)
	r.contracts.handOver(contracts)
	r.settings = settings
	for _, finding := range settings.Unreachable() {
		r.logger.Warn(finding.Error())
	}
	return nil
}
