package aspect

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/model/recipe"
)

// exportedConfigs are the topic settings that become custom properties.
var exportedConfigs = []string{
	"min.insync.replicas", "retention.bytes", "retention.ms", "cleanup.policy", "max.message.bytes", "unclean.leader.election.enable",
}

// Renderer turns datasets into proposals as a recipe asks. It is safe for concurrent use.
type Renderer struct {
	Source *recipe.Source
	// Now is the time of the run.
	Now time.Time
}

// Dataset renders a topic, in the order of DataHub's source. Where a failure
// may have kept something from an aspect, the aspect is only created, so that
// it never replaces a complete one in the catalogue.
func (r *Renderer) Dataset(d *model.Dataset) []Proposal {
	var proposals []Proposal
	urn := DatasetURN(r.Source, d.Topic.Name)
	add := func(aspect Aspect, complete bool) {
		change := Upsert
		if !complete {
			change = Create
		}
		proposals = append(proposals, Proposal{URN: urn, Change: change, Aspect: aspect})
	}
	_, denied := errors.AsType[*model.DeniedError](d.Topic.Configs.Err)
	rows := r.rows(d)

	add(&Status{}, true)
	if schema := schemaMetadata(d, rows); schema != nil {
		add(schema, d.Key.Err == nil && d.Value.Err == nil)
	}
	add(&PlatformInstance{Platform: platformURN, Instance: instanceURN(r.Source)}, true)
	add(r.properties(d), d.Value.Err == nil && (d.Topic.Configs.Err == nil || denied))
	add(&SubTypes{TypeNames: []string{"Topic"}}, true)
	if tags := r.datasetTags(d); tags != nil {
		add(tags, true)
	}
	add(r.browsePath(), true)
	if profile := r.profile(d, rows); profile != nil {
		add(profile, true)
	}
	return proposals
}

func (r *Renderer) properties(d *model.Dataset) *DatasetProperties {
	custom := map[string]string{
		"Partitions":         strconv.Itoa(len(d.Topic.Partitions)),
		"Replication Factor": strconv.Itoa(d.Topic.ReplicationFactor()),
	}
	for _, name := range exportedConfigs {
		if value, ok := d.Topic.Config(name); ok {
			custom[name] = value
		}
	}
	if schemas := live(&d.Value); len(schemas) > 0 && schemas[0].Subject != "" {
		custom["Schema Name"] = schemas[0].Subject
	}
	properties := &DatasetProperties{CustomProperties: custom, DisplayName: d.Topic.Name, Description: d.Description(), Tags: []string{}}
	if r.Source.ExternalURLBase != "" {
		properties.ExternalURL = r.Source.ExternalURLBase + "/" + d.Topic.Name
	}
	return properties
}

func (r *Renderer) browsePath() *BrowsePath {
	path := []BrowseEntry{{ID: strings.ToLower(r.Source.Env)}, {ID: platform}}
	if instance := instanceURN(r.Source); instance != "" {
		path = slices.Insert(path, 0, BrowseEntry{ID: instance, URN: instance})
	}
	return &BrowsePath{Path: path}
}

func (r *Renderer) datasetTags(d *model.Dataset) *GlobalTags {
	var names []string
	for _, schema := range live(&d.Value) {
		if schema.Root != nil {
			names = append(names, r.schemaTags(schema.Root.Props.Overlay(schema.Root.TypeProps))...)
		}
	}
	return tagsOf(names)
}

func (r *Renderer) schemaTags(props model.Props) []string {
	names := props.Strings(r.Source.SchemaTagsField)
	for i := range names {
		names[i] = r.Source.TagPrefix + names[i]
	}
	return names
}

// tagsOf attaches each tag once. It returns nil for none.
func tagsOf(names []string) *GlobalTags {
	if len(names) == 0 {
		return nil
	}
	tags := &GlobalTags{}
	for _, name := range names {
		if tag := (TagAssociation{Tag: TagURN(name)}); !slices.Contains(tags.Tags, tag) {
			tags.Tags = append(tags.Tags, tag)
		}
	}
	return tags
}

// Keys gathers the tags that proposals use, to make each of them exist.
type Keys struct{ urns map[string]bool }

// Note adds what one proposal uses.
func (k *Keys) Note(p *Proposal) {
	note := func(tags *GlobalTags) {
		for i := 0; tags != nil && i < len(tags.Tags); i++ {
			if k.urns == nil {
				k.urns = map[string]bool{}
			}
			k.urns[tags.Tags[i].Tag] = true
		}
	}
	switch aspect := p.Aspect.(type) {
	case *GlobalTags:
		note(aspect)
	case *SchemaMetadata:
		for i := range aspect.Fields {
			note(aspect.Fields[i].GlobalTags)
		}
	}
}

// Proposals gives a key aspect for each, sorted by URN.
func (k *Keys) Proposals() (proposals []Proposal) {
	for _, urn := range slices.Sorted(maps.Keys(k.urns)) {
		proposals = append(proposals, Proposal{URN: urn, Change: Upsert, Aspect: &TagKey{TagName: strings.TrimPrefix(urn, tagPrefix)}})
	}
	return proposals
}
