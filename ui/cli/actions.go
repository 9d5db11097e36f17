package cli

import "github.com/spf13/cobra"

func (a *app) actionsCommand() *cobra.Command { return &cobra.Command{Use: "actions", Hidden: true} }
