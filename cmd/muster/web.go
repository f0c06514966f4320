package main

import (
	"context"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"muster/fault"
	"muster/internal/config"
	"muster/internal/ui/web"
)

// serveDashboard prints the dashboard's URL, and serves it until a signal comes.
func (c *cli) serveDashboard(ctx context.Context, where web.Config) (err error) {
	type result struct {
		URL string `json:"url"`
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	if where.Client, err = c.repoClient(); err != nil {
		return err
	}
	p, err := c.project().Settle() // so that its key, and with it the port, is the lasting one
	if err != nil {
		return err
	}
	where.Name, where.Key, where.Settings = p.Name(), p.Key(), c.settingSources
	if c.link != nil {
		where.Name, where.Key = filepath.Base(c.dir), c.host
		where.Settings = func(context.Context, bool) (config.Sources, error) {
			return config.Sources{}, fault.New(fault.Usage, "the settings are files on the other machine").WithHint("use `muster --host %s config`", c.host)
		}
	}
	dashboard, err := web.Listen(where)
	if err != nil {
		return err
	}
	_ = show(c, result{dashboard.URL}, nil, func(r result) {
		c.say("%s", r.URL)
		c.note("Whoever has this link can start agents. Ctrl-C stops the dashboard, and the work goes on.")
	})
	if dashboard.Exposed {
		c.note("warning: other machines can reach the dashboard, and its token travels unencrypted; use it only on a network that you trust")
	}
	return dashboard.Serve(ctx)
}

func (c *cli) webCommand() *cobra.Command {
	var where web.Config
	var port int
	cmd := verb("web", "Serve the dashboard, and print its URL", func(ctx context.Context, _ []string) error { return c.serveDashboard(ctx, where) })
	cmd.PreRun = func(*cobra.Command, []string) {
		if cmd.Flags().Changed("port") {
			where.Port = &port
		}
	}
	cmd.Flags().IntVar(&port, "port", 0, "listen on port `N`, or with 0 on any (default: the project's own)")
	cmd.Flags().StringVar(&where.Address, "listen", "", "listen on this IP `address` (default: 127.0.0.1)")
	cmd.Flags().StringArrayVar(&where.Hosts, "allow-host", nil, "also answer under this host `name`, as behind a proxy")
	return cmd
}
