package ingest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"topiclens/export/aspect"
	"topiclens/export/datahub"
	"topiclens/export/reconcile"
	"topiclens/kafka/auth"
	"topiclens/kafka/recording"
	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/model/recipe"
)

// reconcileBatchSize is how many entities are looked up in the catalogue at once.
const reconcileBatchSize = 100

// storedAspects are the aspects that DataHub has of one entity, by name.
type storedAspects = map[string]json.RawMessage

// catalogConfig says which DataHub servers a run or an export reads.
type catalogConfig struct {
	recipe *recipe.Recipe
	// sink is where the proposals go. For an export, it need not be the recipe's.
	sink recipe.Sink
	env  auth.Env
	// patched names the aspects that a transformer with semantics PATCH wants merged with the server's.
	patched []string
	// planning reads the sink's server even with write_semantics: OVERRIDE, to show what would change.
	planning bool
	// filter is [Hooks.Filter], and may be nil.
	filter func(storedAspects, reconcile.Result) []aspect.Proposal
}

// catalog reads what DataHub stores, and merges proposals with it. It never writes.
type catalog struct {
	catalogConfig
	// recipeAPI is the recipe's own server, which has the domains and the state. It may be nil.
	recipeAPI *datahub.Client
	// sinkAPI is the server that the sink's proposals are reconciled with. It may be nil, or the same as recipeAPI.
	sinkAPI *datahub.Client
	// warnings name the settings that have no effect or may do harm.
	warnings []string
}

// openCatalog makes the clients of DataHub's servers. It uses no network.
func openCatalog(config catalogConfig) (*catalog, error) {
	c := &catalog{catalogConfig: config}
	sinkServer := serverOfSink(c.sink, c.recipe.DataHubAPI)
	recipeServer := cmp.Or(c.recipe.DataHubAPI, sinkServer, serverOfSink(c.recipe.Sink, nil))
	if recipeServer == nil && len(c.patched) > 0 {
		return nil, diag.Errorf(diag.Invalid, "a transformer with semantics PATCH has no server to read %s from",
			c.patched[0]).WithHint("add datahub_api, or remove that key")
	}
	var err error
	c.recipeAPI, err = c.newClient(recipeServer)
	if err != nil {
		return nil, err
	}

	switch {
	case sinkServer == nil && c.sink.Kafka != nil && !c.overrides():
		c.warnings = append(c.warnings, "the Kafka sink cannot see what people added in the catalogue, "+
			"and replaces it; add datahub_api, or set write_semantics: OVERRIDE")
	case c.overrides() && !c.planning: // What the server has does not matter.
	case sinkServer == recipeServer:
		c.sinkAPI = c.recipeAPI
	default:
		c.sinkAPI, err = c.newClient(sinkServer)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// serverOfSink returns the server that gets a sink's proposals, or nil
// if there is none or it is not known. api is the recipe's datahub_api.
func serverOfSink(sink recipe.Sink, api *recipe.Client) *recipe.Client {
	switch {
	case sink.REST != nil:
		return &sink.REST.Client
	case sink.Kafka != nil && api == nil && sink.Kafka.RESTFallback != nil:
		return &sink.Kafka.RESTFallback.Client
	case sink.Kafka != nil:
		return api
	default:
		return nil
	}
}

// newClient returns a client of a server, or nil if the server is nil.
func (c *catalog) newClient(server *recipe.Client) (*datahub.Client, error) {
	if server == nil {
		return nil, nil
	}
	client, err := datahub.New(c.env, server)
	if err != nil {
		return nil, err
	}
	c.warnings = append(c.warnings, client.Warnings...)
	return client, nil
}

func (c *catalog) close() {
	if c.sinkAPI != nil && c.sinkAPI != c.recipeAPI {
		c.sinkAPI.Close()
	}
	if c.recipeAPI != nil {
		c.recipeAPI.Close()
	}
}

func (c *catalog) overrides() bool { return c.recipe.Source.WriteSemantics == recipe.Override }

// reconciles reports whether proposals are compared with what the sink's server stores.
func (c *catalog) reconciles() bool { return c.sinkAPI != nil }

// destination returns the server that gets the proposals, even if they override what it has. It is nil if not known.
func (c *catalog) destination() *datahub.Client {
	if serverOfSink(c.sink, c.recipe.DataHubAPI) == nil {
		return nil
	}
	return cmp.Or(c.sinkAPI, c.recipeAPI)
}

// batchSize returns how many datasets to gather before reconciling them. With no server to ask, none has to wait.
func (c *catalog) batchSize() int {
	if c.reconciles() || len(c.patched) > 0 {
		return reconcileBatchSize
	}
	return 1
}

// findDomains returns the URN of each domain, which is given by its URN, its id or its name.
func (c *catalog) findDomains(ctx context.Context, domains []string) (map[string]string, error) {
	urns := map[string]string{}
	for _, domain := range domains {
		switch {
		case urns[domain] != "":
		case !aspect.DomainIsNamed(domain):
			urns[domain] = aspect.DomainURN(domain)
		case c.recipeAPI == nil:
			return nil, diag.Errorf(diag.Invalid, "domain %q has no server to be looked up on", domain).
				WithHint("write it like urn:li:domain:ID, or add datahub_api")
		default:
			urn, err := c.recipeAPI.FindDomain(ctx, domain)
			if err != nil {
				return nil, err
			}
			urns[domain] = urn
		}
	}
	return urns, nil
}

// reconcileDatasets returns the proposals to send for each entry, and sets the entry's Action and Changes.
func (c *catalog) reconcileDatasets(ctx context.Context, entries []Entry) ([][]aspect.Proposal, error) {
	proposals := make([][]aspect.Proposal, len(entries))
	patches := make([][]aspect.Proposal, len(entries))
	for i, entry := range entries {
		proposals[i], patches[i] = entry.attribution.Split(slices.Clone(entry.Proposals), entry.incomplete)
	}
	if err := c.mergeDatasets(ctx, entries, proposals, patches); err != nil {
		return nil, err
	}
	if err := c.addProductChanges(ctx, entries); err != nil {
		return nil, err
	}
	// The server itself merges a patch.
	for i := range proposals {
		proposals[i] = append(proposals[i], patches[i]...)
	}
	return proposals, nil
}

// mergeDatasets merges each entry's proposals, in place, with what the server stores.
func (c *catalog) mergeDatasets(ctx context.Context, entries []Entry, proposals, patches [][]aspect.Proposal) error {
	// Reconciling keeps what the server has anyway. If that were merged in first, it would pass for ours.
	keepsStored := c.reconciles() && !c.overrides()
	if len(c.patched) > 0 && !keepsStored {
		stored, err := c.recipeAPI.Aspects(ctx, urnsOf(entries), c.patched...)
		if err != nil {
			return err
		}
		for i, entry := range entries {
			mergeStored(proposals[i], stored[entry.URN])
		}
	}
	if !c.reconciles() {
		return nil
	}

	stored, err := c.sinkAPI.Aspects(ctx, urnsOf(entries), aspectsToRead(proposals)...)
	if err != nil {
		return err
	}
	for i := range entries {
		entry := &entries[i]
		if entry.Err != nil {
			continue
		}
		result := reconcile.Dataset(stored[entry.URN], proposals[i], reconcile.Options{
			Override:       c.overrides(),
			Incomplete:     entry.incomplete,
			Dismissed:      entry.dismissed,
			Annotation:     entry.annotation,
			RewritesOwners: entry.rewritesOwners,
			Patches:        patches[i],
		})
		entry.Action = result.Action
		entry.Changes = result.Changes
		proposals[i] = c.toSend(stored[entry.URN], result)
	}
	return nil
}

// aspectsToRead names the stored aspects that the proposals of datasets are compared with.
func aspectsToRead(proposals [][]aspect.Proposal) []string {
	names := slices.Clone(reconcile.Aspects)
	for _, proposal := range slices.Concat(proposals...) {
		name := proposal.Aspect.Name()
		if slices.Contains(reconcile.TransformerAspects, name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// addProductChanges lists, for each entry, the data products that do not have it yet.
func (c *catalog) addProductChanges(ctx context.Context, entries []Entry) error {
	assets := map[string]map[string]bool{}
	for _, entry := range entries {
		for _, product := range entry.products {
			assets[product] = nil
		}
	}
	if c.reconciles() {
		stored, err := c.sinkAPI.Aspects(ctx, slices.Sorted(maps.Keys(assets)), reconcile.ProductAspect)
		if err != nil {
			return err
		}
		for product, aspects := range stored {
			assets[product] = reconcile.ProductAssets(aspects)
		}
	}

	for i := range entries {
		entry := &entries[i]
		for _, product := range entry.products {
			if !assets[product][entry.URN] {
				name := strings.TrimPrefix(product, "urn:li:dataProduct:")
				entry.addChange(model.Change{Sign: "+", What: "data product", Name: name})
			}
		}
	}
	return nil
}

// reconcileLineage is reconcileDatasets for flows or for jobs. aspects names the stored aspects that they need.
func (c *catalog) reconcileLineage(
	ctx context.Context, entries []Entry, aspects []string,
) ([][]aspect.Proposal, error) {
	var stored map[string]storedAspects
	if c.reconciles() {
		var err error
		stored, err = readIfRecorded(ctx, c.sinkAPI, urnsOf(entries), aspects...)
		if err != nil {
			return nil, err
		}
	}

	proposals := make([][]aspect.Proposal, len(entries))
	for i := range entries {
		entry := &entries[i]
		options := reconcile.Options{Override: c.overrides(), Incomplete: entry.incomplete}
		result := reconcile.Lineage(stored[entry.URN], entry.Proposals, options)
		entry.Changes = result.Changes
		switch {
		case c.reconciles():
			entry.Action = result.Action
			proposals[i] = c.toSend(stored[entry.URN], result)
		case entry.incomplete:
			proposals[i] = asCreates(entry.Proposals)
		default:
			proposals[i] = entry.Proposals
		}
	}
	return proposals, nil
}

// removals returns the proposals that soft-delete entities.
func (c *catalog) removals(ctx context.Context, urns []string) ([]aspect.Proposal, error) {
	var stored map[string]storedAspects
	if c.reconciles() {
		var err error
		stored, err = readIfRecorded(ctx, c.sinkAPI, urns, "status")
		if err != nil {
			return nil, err
		}
	}

	var proposals []aspect.Proposal
	for _, urn := range urns {
		removal := []aspect.Proposal{reconcile.Removal(urn, stored[urn])}
		if c.reconciles() {
			removal = c.toSend(stored[urn], reconcile.Result{Proposals: removal, Action: model.Remove})
		}
		proposals = append(proposals, removal...)
	}
	return proposals, nil
}

// keepLifecycleStages merges each status among the proposals, in place, with the one
// that the server stores. Sent as it is, a status would clear the entity's lifecycle stage.
func keepLifecycleStages(ctx context.Context, server *datahub.Client, proposals []aspect.Proposal) error {
	var urns []string
	for _, proposal := range proposals {
		if _, isStatus := proposal.Aspect.(*aspect.Status); isStatus {
			urns = append(urns, proposal.URN)
		}
	}
	stored, err := readIfRecorded(ctx, server, urns, "status")
	if err != nil {
		return err
	}
	for i, proposal := range proposals {
		if status, isStatus := proposal.Aspect.(*aspect.Status); isStatus {
			proposals[i].Aspect = reconcile.Status(stored[proposal.URN], status)
		}
	}
	return nil
}

// readIfRecorded reads stored aspects. In the replay of an earlier release's
// recording, which did not ask about these entities, they count as not stored.
func readIfRecorded(
	ctx context.Context, server *datahub.Client, urns []string, names ...string,
) (map[string]storedAspects, error) {
	stored, err := server.Aspects(ctx, urns, names...)
	if errors.Is(err, recording.ErrNotRecorded) {
		return nil, nil
	}
	return stored, err
}

func (c *catalog) toSend(stored storedAspects, result reconcile.Result) []aspect.Proposal {
	if c.filter != nil {
		return c.filter(stored, result)
	}
	return result.Proposals
}

func urnsOf(entries []Entry) []string {
	urns := make([]string, len(entries))
	for i, entry := range entries {
		urns[i] = entry.URN
	}
	return urns
}

// asCreates returns the proposals with the change type that replaces no stored aspect.
func asCreates(proposals []aspect.Proposal) []aspect.Proposal {
	creates := slices.Clone(proposals)
	for i := range creates {
		creates[i].Change = aspect.Create
	}
	return creates
}

// mergeStored adds to each proposal what the stored aspect of that name has beyond it.
func mergeStored(proposals []aspect.Proposal, stored storedAspects) {
	for i, proposal := range proposals {
		name := proposal.Aspect.Name()
		if stored[name] == nil || proposal.Change == aspect.Create {
			continue
		}
		withdrawNothing := reconcile.Options{Incomplete: true}
		merged := reconcile.Dataset(storedAspects{name: stored[name]}, []aspect.Proposal{proposal}, withdrawNothing)
		if len(merged.Proposals) > 0 {
			proposals[i] = merged.Proposals[0]
		} else { // The stored aspect has it all.
			proposals[i].Aspect = &aspect.Raw{AspectName: name, JSON: stored[name]}
		}
	}
}
