package config

// CheckBroker says if a broker lies outside the ports that the listener states. A load balancer
// or a Service that was set up from those has no port for it.
func (l *Listener) CheckBroker(id int32) error {
	switch offset := int(id) - l.FirstBrokerID; {
	case l.Routing == BySNI:
	case offset < 0:
		return l.At.Key("first_broker_id").Errorf("the cluster has broker %d; set this to the lowest broker ID", id)
	case offset >= l.BrokerCount && l.At.Has("broker_count"):
		return l.At.Key("broker_count").Errorf("covers the IDs %d to %d, so clients may not reach broker %d; raise it, or set first_broker_id to the lowest broker ID",
			l.FirstBrokerID, l.FirstBrokerID+l.BrokerCount-1, id)
	}
	return nil
}
