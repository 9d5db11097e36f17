package aspect

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// GlobalTags holds the tags of an entity or a field.
type GlobalTags struct {
	Tags []TagAssociation `json:"tags"`
}

// Name implements [Aspect].
func (*GlobalTags) Name() string { return "globalTags" }

// find returns the association of the tag with that URN, or nil.
func (g *GlobalTags) find(urn string) *TagAssociation {
	for i := range g.Tags {
		if g.Tags[i].Tag == urn {
			return &g.Tags[i]
		}
	}
	return nil
}

// TagAssociation attaches one tag.
type TagAssociation struct {
	Tag     string `json:"tag"`
	Context string `json:"context,omitempty"`
}

// WithTags adds tags, given by name or URN, to an aspect and returns it. No tag is added twice.
// The aspect may be nil, and stays nil if there is nothing to add, so that no empty aspect is sent.
func WithTags(to *GlobalTags, tags ...string) *GlobalTags {
	if to == nil && len(tags) > 0 {
		to = &GlobalTags{}
	}
	for _, tag := range tags {
		urn := TagURN(tag)
		if to.find(urn) == nil {
			to.Tags = append(to.Tags, TagAssociation{Tag: urn})
		}
	}
	return to
}

// GlossaryTerms holds the glossary terms of an entity or a field.
type GlossaryTerms struct {
	Terms      []TermAssociation `json:"terms"`
	AuditStamp AuditStamp        `json:"auditStamp"`
}

// Name implements [Aspect].
func (*GlossaryTerms) Name() string { return "glossaryTerms" }

// TermAssociation attaches one term.
type TermAssociation struct {
	URN string `json:"urn"`
}

// WithTerms is [WithTags] for glossary terms. A new aspect gets now as the time of its audit stamp.
func WithTerms(to *GlossaryTerms, now time.Time, terms ...string) *GlossaryTerms {
	if to == nil && len(terms) > 0 {
		to = &GlossaryTerms{AuditStamp: AuditStamp{Time: now.UnixMilli(), Actor: userPrefix + "datahub"}}
	}
	for _, term := range terms {
		to.Terms = appendUnique(to.Terms, TermAssociation{URN: TermURN(term)})
	}
	return to
}

// Ownership holds the owners of an entity.
type Ownership struct {
	Owners       []Owner    `json:"owners"`
	OwnerTypes   struct{}   `json:"ownerTypes"`
	LastModified AuditStamp `json:"lastModified"`
}

// Name implements [Aspect].
func (*Ownership) Name() string { return "ownership" }

// Owner is a user or a group in one role.
type Owner struct {
	Owner string `json:"owner"`
	// Type is the role, such as DATAOWNER.
	Type string `json:"type"`
	// TypeURN names the role if Type is CUSTOM.
	TypeURN string      `json:"typeUrn,omitempty"`
	Source  OwnerSource `json:"source,omitzero"`
}

// OwnerSource says where an owner comes from.
type OwnerSource struct {
	Type string `json:"type"`
}

// WithOwners is [WithTags] for owners. An owner that is already there in the same role is replaced.
func WithOwners(to *Ownership, owners ...Owner) *Ownership {
	if to == nil && len(owners) > 0 {
		to = &Ownership{LastModified: unknownStamp}
	}
	for _, owner := range owners {
		to.Owners = slices.DeleteFunc(to.Owners, func(existing Owner) bool {
			return existing.Owner == owner.Owner && existing.Type == owner.Type && existing.TypeURN == owner.TypeURN
		})
		to.Owners = append(to.Owners, owner)
	}
	return to
}

// Domains holds the URNs of the domains of an entity.
type Domains struct {
	Domains []string `json:"domains"`
}

// Name implements [Aspect].
func (*Domains) Name() string { return "domains" }

// WithDomains is [WithTags] for domains, given by ID or URN.
func WithDomains(to *Domains, domains ...string) *Domains {
	if to == nil && len(domains) > 0 {
		to = &Domains{}
	}
	for _, domain := range domains {
		to.Domains = appendUnique(to.Domains, DomainURN(domain))
	}
	return to
}

func appendUnique[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// TagKey is the aspect that creates a tag.
type TagKey struct {
	TagName string `json:"name"`
}

// Name implements [Aspect].
func (*TagKey) Name() string { return "tagKey" }

// TermKey is the aspect that creates a glossary term.
type TermKey struct {
	TermName string `json:"name"`
}

// Name implements [Aspect].
func (*TermKey) Name() string { return "glossaryTermKey" }

// Keys collects, by URN, the aspects that create the tags and terms which other proposals use.
type Keys map[string]Aspect

// AddTags adds the tags that the proposals attach to datasets and to their fields.
func (k Keys) AddTags(proposals []Proposal) {
	for _, proposal := range proposals {
		switch aspect := proposal.Aspect.(type) {
		case *GlobalTags:
			k.addTagsOf(aspect)
		case *SchemaMetadata:
			for i := range aspect.Fields {
				k.addTagsOf(aspect.Fields[i].GlobalTags)
			}
		}
	}
}

func (k Keys) addTagsOf(tags *GlobalTags) {
	if tags == nil {
		return
	}
	for _, tag := range tags.Tags {
		k.AddTag(tag.Tag)
	}
}

// AddTag adds the tag with this URN.
func (k Keys) AddTag(urn string) { k[urn] = &TagKey{TagName: strings.TrimPrefix(urn, tagPrefix)} }

// AddTerms adds the terms that the proposals attach to datasets and to their fields.
func (k Keys) AddTerms(proposals []Proposal) {
	for _, proposal := range proposals {
		switch aspect := proposal.Aspect.(type) {
		case *GlossaryTerms:
			k.addTermsOf(aspect)
		case *SchemaMetadata:
			for i := range aspect.Fields {
				k.addTermsOf(aspect.Fields[i].GlossaryTerms)
			}
		}
	}
}

func (k Keys) addTermsOf(terms *GlossaryTerms) {
	if terms == nil {
		return
	}
	for _, term := range terms.Terms {
		k[term.URN] = &TermKey{TermName: strings.TrimPrefix(term.URN, termPrefix)}
	}
}

// Proposals returns a proposal for each key, sorted by URN.
func (k Keys) Proposals() []Proposal {
	var proposals []Proposal
	for _, urn := range slices.Sorted(maps.Keys(k)) {
		proposals = append(proposals, upsert(urn, k[urn]))
	}
	return proposals
}
