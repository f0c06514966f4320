// Package ports hands out ranges of TCP ports, so that agents who work side by
// side never look for a free one and find the same.
package ports

import (
	"fmt"
	"hash/fnv"
	"net"
	"slices"
	"strconv"
)

// The ranges lie below the ports that Linux and macOS choose for outgoing connections.
const (
	lowest = 20000
	size   = 20
	ranges = 600
)

// Range is some ports in a row, named by the first.
type Range int

// Pick returns a range that is not among those taken, and on which nothing
// listens. key, such as a project and run, spreads those of different servers.
func Pick(key string, taken []Range) (_ Range, found bool) {
	hash := fnv.New32a()
	hash.Write([]byte(key))
	for i := range ranges {
		if r := Range(lowest + (int(hash.Sum32()%ranges)+i)%ranges*size); !slices.Contains(taken, r) && r.free() {
			return r, true
		}
	}
	return 0, false
}

func (r Range) free() bool {
	for port := int(r); port < int(r)+size; port++ {
		listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
		if err != nil {
			return false
		}
		listener.Close()
	}
	return true
}

// Vars tell an agent of its range.
func (r Range) Vars() []string {
	return []string{fmt.Sprintf("MUSTER_PORT=%d", r), fmt.Sprintf("MUSTER_PORTS=%d-%d", r, r+size-1)}
}

// In returns the range that an agent's variables name, or 0.
func In(vars []string) (r Range) {
	for _, pair := range vars {
		if _, err := fmt.Sscanf(pair, "MUSTER_PORT=%d", &r); err == nil {
			break
		}
	}
	return r
}
