//go:build interop

package kafkabed

import (
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"strings"
)

// owner returns the ID of the process at the far end of an accepted connection: this process,
// or one that Start started. It returns 0 if the far end has been closed already.
func owner(conn net.Conn) int {
	socket := farSocket(conn)
	candidates := []int{}
	children.Range(func(id, _ any) bool {
		candidates = append(candidates, id.(int))
		return true
	})
	for _, id := range append(candidates, os.Getpid()) {
		if socket != "" && holds(id, socket) {
			return id
		}
	}
	return 0
}

// farSocket returns the far end's name among a process's descriptors.
func farSocket(conn net.Conn) string {
	ends := func(prefix string) string {
		return " " + prefix + procAddress(conn.RemoteAddr()) + " " + prefix + procAddress(conn.LocalAddr()) + " "
	}
	// The kernel's tables change while they are read, so one reading can miss a row.
	for range 5 {
		// Java opens IPv6 sockets, with IPv4 addresses mapped into them.
		for _, table := range [][2]string{{"tcp", ""}, {"tcp6", "0000000000000000FFFF0000"}} {
			rows, _ := os.ReadFile("/proc/net/" + table[0])
			if _, rest, found := strings.Cut(string(rows), ends(table[1])); found {
				row, _, _ := strings.Cut(rest, "\n")
				const inode = 6
				return "socket:[" + strings.Fields(row)[inode] + "]"
			}
		}
	}
	return ""
}

func procAddress(address net.Addr) string {
	tcp := address.(*net.TCPAddr)
	return fmt.Sprintf("%08X:%04X", binary.NativeEndian.Uint32(tcp.IP.To4()), tcp.Port)
}

func holds(processID int, socket string) bool {
	folder := fmt.Sprintf("/proc/%d/fd/", processID)
	descriptors, _ := os.ReadDir(folder) // the process may have ended
	for _, descriptor := range descriptors {
		if target, _ := os.Readlink(folder + descriptor.Name()); target == socket {
			return true
		}
	}
	return false
}
