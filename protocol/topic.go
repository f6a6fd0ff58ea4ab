package protocol

import "regexp"

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

// LegalTopic reports whether a broker can have a topic of that name.
func LegalTopic(name string) bool { return topicName.MatchString(name) }
