package cli

import (
	"context"

	"topiclens/model/recipe"
	"topiclens/ui/config"
)

// readRecipe reads the recipe that -c names.
func (a *app) readRecipe(_ context.Context, name string) (*recipe.Recipe, error) {
	data, err := config.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return recipe.ParseWithFiles(name, data, a.Env, a.storeSecret)
}
