package proxy

import "net"

// A broker that is down refuses or resets a connection. One that closes it in good order before its first
// answer demands TLS or SASL, so franz-go gives up on that and fails its records. An outage must not look so.

// resetIfUnserved is for a session that is about to end through no fault of its client's.
// One that has been served is left to close in good order, since a reset would lose answers.
func (s *session) resetIfUnserved() {
	if s.served.Load() == 0 {
		reset(s.socket)
	}
}

func reset(socket net.Conn) {
	_ = socket.(*net.TCPConn).SetLinger(0) // it may be closed already
	socket.Close()
}
