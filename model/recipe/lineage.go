package recipe

// Lineage says where lineage comes from.
type Lineage struct{}
