package report

import (
	"math"
	"slices"

	"weir/audit"
)

const never = math.MaxInt64

var (
	principal = column{"principal", "Principal", audit.WithoutPrincipal, func(l *audit.Line) audit.Text { return l.Principal }}
	loginName = column{"principal", "Name given", audit.WithoutTopic, principal.of}
	host      = column{"host", "From", audit.WithoutAddress, func(l *audit.Line) audit.Text { return audit.Text(audit.Host(string(l.Address))) }}
	clientID  = column{"client_id", "Client ID", audit.WithoutClientID, func(l *audit.Line) audit.Text { return l.ClientID }}
	topic     = column{"topic", "Topic", audit.WithoutTopic, func(l *audit.Line) audit.Text { return l.Topic }}
	resource  = column{"resource", "On", audit.WithoutTopic, func(l *audit.Line) audit.Text { return either(l.Topic, l.Resource) }}
	field     = column{"field", "Field or rule", audit.WithoutPath, func(l *audit.Line) audit.Text { return either(l.Rule, l.Path) }}
	reason    = column{"reason", "Reason", audit.WithoutPath, func(l *audit.Line) audit.Text { return l.Reason }}
	mechanism = column{"mechanism", "Mechanism", audit.WithoutTopic, func(l *audit.Line) audit.Text { return l.Mechanism }}
	api       = column{"api", "Request", audit.WithoutPrincipal, func(l *audit.Line) audit.Text { return l.API }}
	code      = column{"code", "Code", never, func(l *audit.Line) audit.Text { return l.Code }}
	action    = column{"action", "Action", never, actionOf}
	direction = column{"direction", "Direction", never, func(l *audit.Line) audit.Text { return l.Direction }}
)

// actionOf tells apart the records that weir let through and the broker did not take.
func actionOf(line *audit.Line) audit.Text {
	if line.Failed() {
		return slices.Concat(line.Action, audit.Text(", broker error"))
	}
	return line.Action
}

func either(first, second audit.Text) audit.Text {
	if len(first) > 0 {
		return first
	}
	return second
}

// Tables are a report's rankings.
type Tables struct {
	Senders       *Table `json:"senders"`
	Principals    *Table `json:"principals"`
	ClientIDs     *Table `json:"client_ids"`
	Topics        *Table `json:"topics"`
	Codes         *Table `json:"codes"`
	Fields        *Table `json:"fields"`
	Actions       *Table `json:"actions"`
	Stored        *Table `json:"found_on_fetch"`
	Unchecked     *Table `json:"unchecked"`
	Unjudged      *Table `json:"unjudged"`
	Checked       *Table `json:"checked"`
	Fetched       *Table `json:"fetched"`
	FailedLogins  *Table `json:"failed_logins"`
	Refused       *Table `json:"refused"`
	FailedChanges *Table `json:"failed_changes"`
}

func newTables() Tables {
	return Tables{
		Senders:       newTable("Who sent what", "Records", principal, clientID, topic, code, field, action),
		Principals:    newTable("Top principals", "Records", principal),
		ClientIDs:     newTable("Top client IDs", "Records", clientID),
		Topics:        newTable("Top topics", "Records", topic),
		Codes:         newTable("Top codes", "Records", code),
		Fields:        newTable("Top fields", "Records", topic, field),
		Actions:       newTable("What happened to them", "Records", direction, action),
		Stored:        newTable("Bad records that consumers fetched", "Times", topic, code, field, action),
		Unchecked:     newTable("Produced with no check", "Records", principal, topic),
		Unjudged:      newTable("Watched, but could not be judged", "Records", topic, reason),
		Checked:       newTable("Produced and checked", "Records", principal, topic),
		Fetched:       newTable("Fetched", "Records", principal, topic),
		FailedLogins:  newTable("Failed logins", "Times", loginName, host, mechanism, reason),
		Refused:       newTable("Refused for another reason than a violation", "Count", principal, api, resource, reason),
		FailedChanges: newTable("Administrative requests that failed", "Times", principal, api, resource, reason),
	}
}

func (t *Tables) all() []*Table {
	return []*Table{
		t.Senders, t.Principals, t.ClientIDs, t.Topics, t.Codes, t.Fields, t.Actions, t.Stored,
		t.Unchecked, t.Unjudged, t.Checked, t.Fetched, t.FailedLogins, t.Refused, t.FailedChanges,
	}
}
