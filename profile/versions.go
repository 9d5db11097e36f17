package profile

import (
	"cmp"
	"context"
	"slices"

	"topiclens/model"
)

// MostVersions is how many of a subject's newest versions [Engine.Versions] fetches.
const MostVersions = 200

// Versions fetches the versions of subjects, each subject's in rising order. With an error, it returns those that it got.
func (e *Engine) Versions(ctx context.Context, names ...string) (schemas []*model.Schema, err error) {
	subjects := make([]model.Subject, len(names))
	for i, name := range names {
		subjects[i].Name = name
	}
	e.catalog.Describe(ctx, subjects)
	for _, s := range subjects {
		versions := s.Versions[max(0, len(s.Versions)-MostVersions):]
		fetched, failures := make([]*model.Schema, len(versions)), make([]error, len(versions))
		bug := Each(ctx, len(versions), 8, func(i int) {
			w, err := e.catalog.Version(ctx, s.Name, versions[i])
			if failures[i] = err; w != nil {
				fetched[i] = w.Schema
			}
		})
		err = cmp.Or(err, s.Err, bug, cmp.Or(failures...))
		schemas = append(schemas, slices.DeleteFunc(fetched, func(s *model.Schema) bool { return s == nil })...)
	}
	return schemas, err
}
