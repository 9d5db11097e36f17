package ingest

import "context"

func (u *run) exportLineage(context.Context, selection) error { return nil }
