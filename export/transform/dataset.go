package transform

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"topiclens/export/aspect"
)

// Dataset is what a chain works on.
type Dataset struct {
	URN string
	// Proposals are changed in place.
	Proposals []aspect.Proposal
	// Now is the time of the run.
	Now time.Time
	// DomainURNs holds the URN of each of [Chain.Domains].
	DomainURNs map[string]string
	// Incomplete names the aspects that may be missing from Proposals because a request failed.
	// If a transformer adds one of them, it is sent as [aspect.Create], so that it never replaces a complete one.
	Incomplete []string
	// Stored returns an aspect that the server has for the dataset, or nil. It is nil if there is no server.
	Stored func(aspectName string) (json.RawMessage, error)
	// KeepsStored is set if the run must keep what people added on the server.
	KeepsStored bool
	// Call returns the JSON of what one of [Chain.Callbacks] gives for the dataset.
	Call func(Callback) (json.RawMessage, error)

	// The chain sets these.

	// AddedTags are the URNs of the tags that were attached, even if a later transformer took them off.
	AddedTags []string
	// RewritesOwners is set if the proposed owners were made from the server's, and are to replace them.
	RewritesOwners bool
	// Products are the URNs of the dataset's data products. The caller has to collect them in [Assets].
	Products []string
	// Attribution, if set, has to split the proposals before they are sent.
	Attribution *Attribution
}

// readStored decodes the aspect that the server has. If there is none, it leaves into as it is.
func (d *Dataset) readStored(aspectName string, into any) error {
	if d.Stored == nil {
		return nil
	}
	stored, err := d.Stored(aspectName)
	if err != nil || stored == nil {
		return err
	}
	if err := json.Unmarshal(stored, into); err != nil {
		return fmt.Errorf("cannot read the %s that DataHub has: %w", aspectName, err)
	}
	return nil
}

// proposal returns the proposal for the named aspect, or nil.
func (d *Dataset) proposal(aspectName string) *aspect.Proposal {
	for i := range d.Proposals {
		if d.Proposals[i].Aspect.Name() == aspectName {
			return &d.Proposals[i]
		}
	}
	return nil
}

// find returns the dataset's aspect of the pointer type A, or nil.
func find[A aspect.Aspect](d *Dataset) A {
	var none A
	proposal := d.proposal(none.Name())
	if proposal == nil {
		return none
	}
	return proposal.Aspect.(A)
}

// set replaces the dataset's aspect of the same name, or adds a proposal if there is none.
func (d *Dataset) set(value aspect.Aspect) {
	if proposal := d.proposal(value.Name()); proposal != nil {
		proposal.Aspect = value
		return
	}

	change := aspect.Upsert
	if slices.Contains(d.Incomplete, value.Name()) {
		change = aspect.Create
	}
	d.Proposals = append(d.Proposals, aspect.Proposal{URN: d.URN, Change: change, Aspect: value})
}

// remove drops the proposal for the named aspect.
func (d *Dataset) remove(aspectName string) {
	d.Proposals = slices.DeleteFunc(d.Proposals, func(p aspect.Proposal) bool { return p.Aspect.Name() == aspectName })
}

// replaceOwners gives the dataset these owners and no others.
func (d *Dataset) replaceOwners(owners []aspect.Owner) {
	if len(owners) == 0 {
		d.clear(new(aspect.Ownership).Name())
		return
	}
	d.set(aspect.WithOwners(nil, owners...))
}

// clear empties the dataset's tags, terms, owners or domains, if it has that aspect.
// The proposal stays, because only an empty aspect removes the values that DataHub has stored.
func (d *Dataset) clear(aspectName string) {
	proposal := d.proposal(aspectName)
	if proposal == nil {
		return
	}
	switch old := proposal.Aspect.(type) {
	case *aspect.GlobalTags:
		proposal.Aspect = &aspect.GlobalTags{Tags: []aspect.TagAssociation{}}
	case *aspect.GlossaryTerms:
		proposal.Aspect = &aspect.GlossaryTerms{Terms: []aspect.TermAssociation{}, AuditStamp: old.AuditStamp}
	case *aspect.Ownership:
		proposal.Aspect = &aspect.Ownership{Owners: []aspect.Owner{}, LastModified: old.LastModified}
	case *aspect.Domains:
		proposal.Aspect = &aspect.Domains{Domains: []string{}}
	}
}
