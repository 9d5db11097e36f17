package profile

import (
	"context"

	"topiclens/kafka/recording"
	"topiclens/model/disk"
	"topiclens/model/recipe"
	"topiclens/profile/lineage"
)

// Lineage reads the graph from the sources that a recipe names.
func (e *Engine) Lineage(ctx context.Context, source *recipe.Source) (*lineage.Graph, error) {
	return lineage.Read(ctx, e.cluster, source, recording.Files(ctx, disk.Read))
}

// ExploreLineage is Lineage for a person, who is shown what the brokers know unless the recipe turns that off.
func (e *Engine) ExploreLineage(ctx context.Context, source recipe.Source) (*lineage.Graph, error) {
	if source.Lineage.ConsumerGroups == nil {
		source.Lineage.ConsumerGroups = new(true)
	}
	return e.Lineage(ctx, &source)
}
