package cli

import "github.com/spf13/cobra"

func (a *app) lineageCommand() *cobra.Command { return &cobra.Command{Use: "lineage", Hidden: true} }
