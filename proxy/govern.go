package proxy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"weir/audit"
	"weir/cluster"
	"weir/config"
	"weir/policy"
	"weir/protocol"
)

// proposal is what a change would make of a topic's settings.
type proposal struct {
	creates bool
	// given are the values that the request states. One may be stated twice.
	given []setting
	// defaulted reports whether the change leaves a setting to the broker's default.
	defaulted func(name string) bool
	// edits add to a list, or take from it.
	edits []kmsg.IncrementalAlterConfigsRequestResourceConfig
}

type setting struct{ name, value string }

func (p *proposal) states(name string) bool {
	return slices.ContainsFunc(p.given, func(s setting) bool { return s.name == name })
}

func (p *proposal) leftToBroker(contract *policy.Contract) []string {
	return slices.DeleteFunc(contract.Governed(), func(name string) bool { return p.defaulted == nil || !p.defaulted(name) })
}

// governs reports whether the policy could object to a change of the topic.
func (s *session) governs(topic string, creates bool) bool {
	if !protocol.LegalTopic(topic) {
		return false
	}
	contract := s.policy.Contract(topic)
	return len(contract.Governed()) > 0 || contract.Objections(nil) != nil || creates && s.policy.NameObjection(contract) != ""
}

// govern refuses the changes that break their contracts. The broker's own answer comes
// first: a client without the right learns nothing, and a topic that exists is said to.
func (s *session) govern(changes []change, about audit.Event, dryRun bool, try func(items []int) ([]result, error)) error {
	if !s.policy.Governs() {
		return nil
	}
	doubtful := itemsWhere(changes, func(c *change) bool { return c.proposal != nil && s.governs(c.topic, c.creates) })
	if doubtful == nil {
		return nil
	}
	results, err := try(doubtful)
	if err != nil {
		return err
	}
	answers := byKey(results)
	for _, i := range doubtful {
		c, answer := &changes[i], answers[changes[i].key]
		contract := s.policy.Contract(c.topic)
		if answer.code != 0 && !s.policy.Observing() {
			c.refusal = &refusal{err: kerr.TypedErrorForCode(answer.code), message: *cmp.Or(answer.message, new(""))}
			if !dryRun {
				s.logChanges(about, []change{{key: c.key, topic: c.topic, detail: c.detail}}, []result{answer}, false)
			}
			continue
		}
		objections, err := s.objections(contract, c.proposal, answer.settings)
		if err != nil {
			return err
		}
		s.object(c, contract, objections, about, dryRun)
	}
	return nil
}

// object refuses the change, or only logs it where the contract's own action is audit. A bad name is refused under any contract.
func (s *session) object(c *change, contract *policy.Contract, objections []string, about audit.Event, dryRun bool) {
	watching := contract.Action == config.Audit
	if name := s.policy.NameObjection(contract); c.creates && name != "" {
		objections, watching = append([]string{name}, objections...), s.policy.Observing()
	}
	if objections == nil {
		return
	}
	event := c.event(about, audit.Refused)
	event.Contract, event.Action, event.Reason = contract.Name, string(config.Audit), strings.Join(objections, "; ")
	if !watching {
		event.Action = string(config.Reject)
		c.refusal = &refusal{err: kerr.PolicyViolation, message: fmt.Sprintf("weir refused %s: %s", c.topic, event.Reason)}
	}
	if !dryRun && s.log(event, watching) != nil {
		c.refusal = adminUnlogged
	}
}

// objections takes the settings that the broker would create the topic with, if the change creates it.
func (s *session) objections(contract *policy.Contract, p *proposal, defaults cluster.Settings) (objections []string, err error) {
	if denied := contract.Objections(nil); denied != nil {
		return denied, nil
	}
	edited, err := s.editedLists(contract, p.edits)
	if err != nil {
		return nil, err
	}
	for _, given := range slices.Concat(p.given, edited) {
		objections = append(objections, contract.Objections(cluster.Settings{given.name: given.value})...)
	}
	left := p.leftToBroker(contract)
	if len(left) > 0 && !p.creates {
		// DescribeConfigs hides the default behind a topic's own value. A topic that does not exist has none.
		const room = 200
		results, err := s.tryCreating(contract.Topic[:min(len(contract.Topic), room)] + ".weir-defaults")
		if err != nil {
			return nil, err
		}
		defaults = results[0].settings
	}
	for _, name := range left {
		value, known := defaults[name]
		if !known {
			objections = append(objections, name+" is left to a default that the broker does not show; state its value")
			continue
		}
		for _, objection := range contract.Objections(cluster.Settings{name: value}) {
			objections = append(objections, objection+", the broker's default")
		}
	}
	return objections, nil
}

// tryCreating asks what topics would be created with, if all were left to the broker. The results are in order.
func (s *session) tryCreating(topics ...string) ([]result, error) {
	request, items := &kmsg.CreateTopicsRequest{TimeoutMillis: 10_000}, make([]int, len(topics))
	for i, topic := range topics {
		request.Topics, items[i] = append(request.Topics, kmsg.CreateTopicsRequestTopic{Topic: topic, NumPartitions: -1, ReplicationFactor: -1}), i
	}
	results, err := createTopics.try(s, request, items)
	answers := byKey(results)
	return each(topics, func(_ int, topic *string) result { return answers[*topic] }), err
}

// editedLists works out what appending to governed lists, or subtracting from them, leaves.
func (s *session) editedLists(contract *policy.Contract, edits []kmsg.IncrementalAlterConfigsRequestResourceConfig) (edited []setting, err error) {
	for _, edit := range edits {
		if !slices.Contains(contract.Governed(), edit.Name) {
			continue
		}
		request := &kmsg.DescribeConfigsRequest{Version: s.versions[kmsg.DescribeConfigs], Resources: []kmsg.DescribeConfigsRequestResource{
			{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: contract.Topic, ConfigNames: []string{edit.Name}},
		}}
		response := kmsg.NewPtrDescribeConfigsResponse()
		if err := s.ask(request, response); err != nil {
			return nil, err
		}
		list := []string{"(unknown)"}
		for _, resource := range response.Resources {
			for _, current := range resource.Configs {
				if current.Name == edit.Name {
					list = listOf(current.Value)
				}
			}
		}
		list = slices.DeleteFunc(list, func(item string) bool { return slices.Contains(listOf(edit.Value), item) })
		if edit.Op == kmsg.IncrementalAlterConfigOpAppend {
			list = append(list, listOf(edit.Value)...)
		}
		edited = append(edited, setting{edit.Name, strings.Join(list, ",")})
	}
	return edited, nil
}

func listOf(value *string) []string {
	return strings.FieldsFunc(*cmp.Or(value, new("")), func(r rune) bool { return r == ',' || r == ' ' })
}
