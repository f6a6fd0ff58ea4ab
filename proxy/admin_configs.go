package proxy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/config"
)

func configKey(kind kmsg.ConfigResourceType, name string) string { return kind.String() + " " + name }

// configChange gives only the names of what is not a topic's setting, since a broker's include passwords.
func configChange(kind kmsg.ConfigResourceType, name string, p *proposal, names, details []string) change {
	if kind != kmsg.ConfigResourceTypeTopic {
		return change{key: configKey(kind, name), resource: configKey(kind, name), detail: strings.Join(names, " ")}
	}
	return change{key: configKey(kind, name), topic: name, detail: strings.Join(details, " "), proposal: p}
}

var alterConfigs = adminAPI[*kmsg.AlterConfigsRequest, *kmsg.AlterConfigsResponse]{
	changes: func(r *kmsg.AlterConfigsRequest) []change { return each(r.Resources, replacement) },
	results: func(r *kmsg.AlterConfigsResponse) []result {
		return each(r.Resources, func(_ int, a *kmsg.AlterConfigsResponseResource) result {
			return result{key: configKey(a.ResourceType, a.ResourceName), code: a.ErrorCode, message: a.ErrorMessage}
		})
	},
	refuse: func(r *kmsg.AlterConfigsRequest, item int, response *kmsg.AlterConfigsResponse, code int16, message *string) {
		response.Resources = append(response.Resources, kmsg.AlterConfigsResponseResource{
			ResourceType: r.Resources[item].ResourceType, ResourceName: r.Resources[item].ResourceName, ErrorCode: code, ErrorMessage: message,
		})
	},
	dryRun: func(r *kmsg.AlterConfigsRequest) bool { return r.ValidateOnly },
	only: func(r *kmsg.AlterConfigsRequest, items []int, dryRun bool) *kmsg.AlterConfigsRequest {
		part := *r
		part.Resources, part.ValidateOnly = pick(r.Resources, items), dryRun
		return &part
	},
}

// replacement sends every setting that it leaves out back to its default.
func replacement(_ int, resource *kmsg.AlterConfigsRequestResource) change {
	p := new(proposal)
	p.defaulted = func(name string) bool {
		return name != config.Partitions && name != config.ReplicationFactor && !p.states(name)
	}
	var names []string
	for _, c := range resource.Configs {
		p.state(c.Name, c.Value)
		names = append(names, c.Name)
	}
	return configChange(resource.ResourceType, resource.ResourceName, p, names, []string{p.describe()})
}

var incrementalAlterConfigs = adminAPI[*kmsg.IncrementalAlterConfigsRequest, *kmsg.IncrementalAlterConfigsResponse]{
	changes: func(r *kmsg.IncrementalAlterConfigsRequest) []change { return each(r.Resources, increment) },
	results: func(r *kmsg.IncrementalAlterConfigsResponse) []result {
		return each(r.Resources, func(_ int, a *kmsg.IncrementalAlterConfigsResponseResource) result {
			return result{key: configKey(a.ResourceType, a.ResourceName), code: a.ErrorCode, message: a.ErrorMessage}
		})
	},
	refuse: func(r *kmsg.IncrementalAlterConfigsRequest, item int, response *kmsg.IncrementalAlterConfigsResponse, code int16, message *string) {
		response.Resources = append(response.Resources, kmsg.IncrementalAlterConfigsResponseResource{
			ResourceType: r.Resources[item].ResourceType, ResourceName: r.Resources[item].ResourceName, ErrorCode: code, ErrorMessage: message,
		})
	},
	dryRun: func(r *kmsg.IncrementalAlterConfigsRequest) bool { return r.ValidateOnly },
	only: func(r *kmsg.IncrementalAlterConfigsRequest, items []int, dryRun bool) *kmsg.IncrementalAlterConfigsRequest {
		part := *r
		part.Resources, part.ValidateOnly = pick(r.Resources, items), dryRun
		return &part
	},
}

func increment(_ int, resource *kmsg.IncrementalAlterConfigsRequestResource) change {
	var names, details, deleted []string
	p := &proposal{defaulted: func(name string) bool { return slices.Contains(deleted, name) }}
	for _, c := range resource.Configs {
		detail := fmt.Sprintf("%s %s=%s", c.Op, c.Name, *cmp.Or(c.Value, new("")))
		switch {
		case c.Op == kmsg.IncrementalAlterConfigOpDelete || c.Value == nil:
			deleted, detail = append(deleted, c.Name), "DELETE "+c.Name
		case c.Op == kmsg.IncrementalAlterConfigOpSet:
			p.state(c.Name, c.Value)
		default:
			p.edits = append(p.edits, c)
		}
		names, details = append(names, c.Name), append(details, detail)
	}
	return configChange(resource.ResourceType, resource.ResourceName, p, names, details)
}
