package protocol

import "regexp"

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]+$`)

// LegalTopic reports whether a broker can have a topic of that name.
func LegalTopic(name string) bool { return len(name) <= 249 && topicName.MatchString(name) }
