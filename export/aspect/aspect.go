// Package aspect renders datasets as DataHub's aspects, with the URNs and field
// paths that DataHub's own Kafka source gives them. It does no I/O and cannot fail.
package aspect

// GlobalTags is the globalTags aspect, and the tags of a field.
type GlobalTags struct {
	Tags []TagAssociation `json:"tags"`
}

// TagAssociation attaches one tag.
type TagAssociation struct {
	Tag string `json:"tag"`
}

// GlossaryTerms is the glossaryTerms aspect, and the terms of a field.
type GlossaryTerms struct {
	Terms      []TermAssociation `json:"terms"`
	AuditStamp AuditStamp        `json:"auditStamp"`
}

// TermAssociation attaches one term.
type TermAssociation struct {
	URN string `json:"urn"`
}

// AuditStamp says who changed something, and when.
type AuditStamp struct {
	Time  int64  `json:"time"`
	Actor string `json:"actor"`
}
