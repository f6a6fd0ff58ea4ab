package policy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"weir/validate/registry"
)

// NeedsOwnAccount reports whether weir must speak to the brokers for itself, to serve or to check the policy.
func (p *Policy) NeedsOwnAccount() bool {
	return p.governs || p.KeepsDeadLetters() || slices.ContainsFunc(p.entries, func(e *entry) bool { return e.Compatibility != nil })
}

// SubjectObjections asks the registry how a topic's subjects depart from its contract. It
// passes over those that only a record could name.
func (p *Policy) SubjectObjections(ctx context.Context, contract *Contract) (objections []string) {
	for _, part := range []*part{&contract.key, &contract.value} {
		if c := part.checker; c == nil || len(c.Subjects) == 0 || part.ifRegistered && c.Levels == nil {
			continue
		}
		found, err := p.subjectObjections(ctx, part)
		if objections = append(objections, found...); err != nil {
			objections = append(objections, err.Error())
		}
	}
	return objections
}

func (p *Policy) subjectObjections(ctx context.Context, part *part) (objections []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, toolPatience)
	defer cancel()
	c, anyExists := part.checker, false
	for _, subject := range c.Subjects {
		latest, err := p.schemas.Resolve(ctx, registry.Query{Kind: registry.Latest, Context: c.Context, Subject: subject}, time.Time{}, nil)
		if err != nil {
			return objections, err
		}
		if !latest.Found {
			continue
		}
		anyExists = true
		if c.Format != "" && c.Format != latest.Format {
			objections = append(objections, fmt.Sprintf("the topic takes %s, and the latest version of %s is %s", c.Format, subject, latest.Format))
		}
		if c.Levels == nil {
			continue
		}
		level, err := p.schemas.ResolveLevel(ctx, c.LevelQuery(subject))
		if err != nil {
			return objections, err
		}
		if problem := c.LevelProblem(subject, level); problem != "" {
			objections = append(objections, problem)
		}
	}
	if !anyExists && !part.ifRegistered {
		objections = append(objections, "the registry has no subject "+strings.Join(c.Subjects, " or ")+", so no record can pass")
	}
	return objections, nil
}
