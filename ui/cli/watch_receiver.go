package cli

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/spf13/pflag"

	"topiclens/model"
	"topiclens/model/recipe"
	"topiclens/profile/lineage/receiver"
	"topiclens/ui/config"
)

// receiverFlags say whether and where a watch receives OpenLineage events.
type receiverFlags struct {
	address string
	file    string
}

func (f *receiverFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.address, "openlineage-listen", "",
		"receive OpenLineage events at this `ADDRESS`; a port alone is on loopback")
	flags.StringVar(&f.file, "openlineage-file", "", "keep the received events in this `FILE`")
}

// receiveEvents receives events for as long as the command runs, and makes them one of the recipe's sources of lineage.
func (a *app) receiveEvents(ctx context.Context, flags receiverFlags, r *recipe.Recipe) (*receiver.Server, error) {
	token, _ := a.Env(receiver.TokenVariable)
	options := receiver.Options{
		Address: flags.address,
		Token:   model.Secret(token),
		File:    flags.file,
		Now:     a.Process.Now,
	}
	if options.File == "" {
		// Each pipeline and cluster has its own file, so that two watches do not overwrite each other's.
		_, stateFile := config.Places(a.Env)
		digest := sha256.Sum256(fmt.Appendf(nil, "%q %q", r.PipelineName, r.Source.Connection.Bootstrap))
		options.File = filepath.Join(filepath.Dir(stateFile), fmt.Sprintf("openlineage-%x.jsonl", digest[:6]))
	}

	server, err := receiver.Serve(ctx, options)
	if err != nil {
		return nil, err
	}
	a.onExit(server.Close)
	r.Source.Lineage.OpenLineage = append(r.Source.Lineage.OpenLineage, recipe.OpenLineage{Path: server.File})
	return server, nil
}
