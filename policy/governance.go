package policy

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"weir/config"
)

// Brokers create these for themselves, sometimes when a client first asks about them.
var brokersOwn = []string{"__consumer_offsets", "__transaction_state", "__share_group_state"}

// Governs reports whether the policy has anything to say of how topics are created or changed.
func (p *Policy) Governs() bool { return p.governs }

func governs(settings *config.Config) bool {
	return settings.TopicNames.Text != "" || slices.ContainsFunc(settings.Topics, func(c config.Contract) bool {
		return c.Deny || len(allowedBy(&c.Settings)) > 0
	})
}

func allowedBy(settings *config.TopicSettings) map[string]config.Allowed {
	allowed := map[string]config.Allowed{config.Partitions: settings.Partitions, config.ReplicationFactor: settings.ReplicationFactor}
	maps.Copy(allowed, settings.Configs)
	maps.DeleteFunc(allowed, func(_ string, a config.Allowed) bool { return a.Any() })
	return allowed
}

// NameObjection says why a new topic may not have the name, or is empty.
func (p *Policy) NameObjection(c *Contract) string {
	if names := p.settings.TopicNames; !c.entry.AnyName && !slices.Contains(brokersOwn, c.Topic) && !names.Matches(c.Topic) {
		return "the name does not match " + names.Text
	}
	return ""
}

// Governed lists the settings that the contract holds the topic to.
func (c *Contract) Governed() []string {
	if slices.Contains(brokersOwn, c.Topic) {
		return nil
	}
	return slices.Sorted(maps.Keys(c.entry.allowed))
}

// Objections says how the given settings depart from the contract. It passes over those that are not given.
func (c *Contract) Objections(settings map[string]string) (objections []string) {
	if c.entry.Deny && !c.entry.holdsDeadLetters && !slices.Contains(brokersOwn, c.Topic) {
		return []string{"the policy denies this topic"}
	}
	for _, name := range c.Governed() {
		if value, given := settings[name]; given && !allows(c.entry.allowed[name], name, value) {
			objections = append(objections, fmt.Sprintf("%s must be %s, not %.64q", name, describe(c.entry.allowed[name]), value))
		}
	}
	return objections
}

func allows(allowed config.Allowed, name, value string) bool {
	if allowed.OneOf != nil && !slices.ContainsFunc(allowed.OneOf, func(option string) bool { return slices.Equal(items(option), items(value)) }) {
		return false
	}
	if allowed.Min == nil && allowed.Max == nil {
		return true
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	// To Kafka, a negative retention is no limit at all.
	if number < 0 && strings.Contains(name, "retention.") {
		number = math.Inf(1)
	}
	return err == nil && (allowed.Min == nil || number >= *allowed.Min) && (allowed.Max == nil || number <= *allowed.Max)
}

// items reads a value as a set, since "compact,delete" and "delete, compact" are one policy.
func items(value string) []string {
	list := strings.Split(strings.ToLower(value), ",")
	for i := range list {
		list[i] = strings.TrimSpace(list[i])
	}
	slices.Sort(list)
	return slices.Compact(list)
}

func describe(allowed config.Allowed) string {
	var demands []string
	if allowed.Min != nil {
		demands = append(demands, "at least "+strconv.FormatFloat(*allowed.Min, 'f', -1, 64))
	}
	if allowed.Max != nil {
		demands = append(demands, "at most "+strconv.FormatFloat(*allowed.Max, 'f', -1, 64))
	}
	if allowed.OneOf != nil {
		demands = append(demands, strings.Join(allowed.OneOf, " or "))
	}
	return strings.Join(demands, " and ")
}
