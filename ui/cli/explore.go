package cli

import "github.com/spf13/cobra"

func (a *app) exploreCommand() *cobra.Command {
	return &cobra.Command{Use: "topiclens", Short: "Explore Kafka from a terminal, and export what you find to DataHub"}
}
