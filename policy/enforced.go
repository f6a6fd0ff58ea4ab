package policy

import "weir/config"

// AsEnforced is the contract for asking what it would refuse of stored records, whatever
// its actions and the mode say. Only a rule with an action of its own gives a weaker one than Reject.
func (c Contract) AsEnforced() *Contract {
	c.OnFetch = config.Reject
	c.fetchRules = c.rulingsOn(Fetch, false)
	return &c
}

// AsRejecting is AsEnforced for records on their way in.
func (c Contract) AsRejecting() *Contract {
	c.Action = config.Reject
	c.produceRules = c.rulingsOn(Produce, false)
	return &c
}
