package page

func newLineage(v *visit) Page { return newConfig(v) }
