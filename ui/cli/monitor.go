package cli

import (
	"context"
	"net"
	"strconv"

	"github.com/spf13/pflag"

	"topiclens/export/monitor"
)

type monitorFlags struct {
	enabled bool
	host    string
	port    uint16
}

func (f *monitorFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&f.enabled, "enable-monitoring", false, "serve /metrics for Prometheus, and /healthz")
	flags.Uint16Var(&f.port, "monitoring-port", 8000, "serve them on this `PORT`")
	flags.StringVar(&f.host, "monitoring-host", "", "serve them on this `ADDRESS` alone")
}

// idle warns of an address that nothing will be served on.
func (f *monitorFlags) idle(flags *pflag.FlagSet) []string {
	if !f.enabled && (flags.Changed("monitoring-port") || flags.Changed("monitoring-host")) {
		return []string{"--monitoring-port and --monitoring-host have no effect without --enable-monitoring"}
	}
	return nil
}

// monitor serves metrics and health for as long as the command runs.
func (a *app) monitor(ctx context.Context, f monitorFlags, health func() error) (*monitor.Server, error) {
	server, err := monitor.Serve(ctx, net.JoinHostPort(f.host, strconv.Itoa(int(f.port))), health)
	if err == nil {
		a.onExit(server.Close)
	}
	return server, err
}
