// Package web is the dashboard: pages rendered on the server from API calls,
// kept live by server-sent events. It holds no state and no rules of its own.
//
// Whoever can use it can start agents, so every request must carry the token,
// name a host that is known, and come from no other origin. A GET changes
// nothing. Pages load nothing from elsewhere, and run no inline script or style.
package web

import (
	"context"
	"crypto/rand"
	"errors"
	"hash/crc32"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strconv"
	"syscall"
	"time"

	"muster/fault"
	"muster/internal/api"
	"muster/internal/config"
)

// CannotListen means that the address is taken, or is not one of this machine's.
const CannotListen fault.Code = "cannot_listen"

const (
	// A project's port is in a range below those that Linux and macOS give to outgoing connections.
	firstPort, portCount = 20000, 10000
	// sparePorts is how many of the following ports are tried if that one is taken.
	sparePorts = 20

	readBound      = 30 * time.Second
	idleBound      = 2 * time.Minute
	farewell       = time.Second
	maxHeaderBytes = 64 << 10
)

// Config is what a dashboard shows, and where.
type Config struct {
	Client *api.Client
	// Name is the project's, and Key tells it from others: it decides the port.
	Name, Key string
	// Settings says where they are read from and written to.
	Settings func(ctx context.Context, onlyUser bool) (config.Sources, error)

	// Address is the IP address to listen on; the default is 127.0.0.1.
	Address string
	// Port is nil for the project's own, and 0 for any that is free.
	Port *int
	// Hosts are further names under which the dashboard is reached.
	Hosts []string
}

// Dashboard is listening, and answers once Serve is called.
type Dashboard struct {
	// URL opens it, token included.
	URL string
	// Exposed is set if other machines can reach it.
	Exposed bool

	listener net.Listener
	handler  http.Handler
}

// Listen takes the port, and makes a token that lasts as long as the dashboard.
// A token that outlived it would go to whichever program took the port next.
func Listen(c Config) (*Dashboard, error) {
	ip := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	if c.Address != "" {
		var err error
		if ip, err = netip.ParseAddr(c.Address); err != nil {
			return nil, fault.New(fault.Usage, "%q is not an IP address", c.Address).WithHint("give one of this machine's, or 0.0.0.0 for all of them")
		}
	}
	listener, err := listen(ip, c)
	if err != nil {
		return nil, err
	}
	port := strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	door := guard{token: rand.Text(), cookie: "muster_" + port, hosts: append([]string{"localhost"}, c.Hosts...), exposed: !ip.IsLoopback()}
	if name, err := os.Hostname(); err == nil && door.exposed {
		door.hosts = append(door.hosts, name)
	}
	host := ip.String()
	if ip.IsUnspecified() {
		host = "localhost"
	}
	return &Dashboard{
		URL: "http://" + net.JoinHostPort(host, port) + "/?token=" + door.token, Exposed: door.exposed,
		listener: listener, handler: newSite(c).handler(door),
	}, nil
}

func listen(ip netip.Addr, c Config) (net.Listener, error) {
	port, spare := firstPort+int(crc32.ChecksumIEEE([]byte(c.Key))%portCount), sparePorts
	if c.Port != nil {
		port, spare = *c.Port, 0
	}
	if port < 0 || port > 65535 {
		return nil, fault.New(fault.Usage, "%d is not a port", port).WithHint("give one from 1 to 65535, or 0 for any that is free")
	}
	for ; ; port, spare = port+1, spare-1 {
		listener, err := net.Listen("tcp", net.JoinHostPort(ip.String(), strconv.Itoa(port)))
		if err == nil {
			return listener, nil
		}
		if spare == 0 || !errors.Is(err, syscall.EADDRINUSE) {
			return nil, fault.New(CannotListen, "%w", err).WithHint("choose another with --port or --listen")
		}
	}
}

// Serve answers until ctx ends.
func (d *Dashboard) Serve(ctx context.Context) error {
	server := &http.Server{
		Handler: d.handler, ReadTimeout: readBound, IdleTimeout: idleBound, MaxHeaderBytes: maxHeaderBytes,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(d.listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer cancel()
	_ = server.Shutdown(last) // a browser's spare connections would hold it up
	return server.Close()
}
