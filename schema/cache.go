package schema

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/model/task"
	"topiclens/schema/registry"
)

// These are the times for which a response is cached.
const (
	// keepForever is for the schema of an id or of a fixed version, which never changes.
	keepForever         = 100 * 365 * 24 * time.Hour
	keepLatest          = 30 * time.Second
	keepMissing         = time.Minute
	keepSubjectVersions = time.Hour
	// keepIndexError is brief, and only spares the registry a request from every topic at once.
	keepIndexError = 200 * time.Millisecond
)

// recentSchemas is how many compiled schemas are sure to stay cached. One of 20 fields takes about 15 KiB,
// and a run over thousands of topics needs each only for a moment.
const recentSchemas = 1000

// parallelDescribes is how many subjects [Cache.Describe] asks about at a time.
const parallelDescribes = 32

// ErrNoRegistry is the error of any look-up when no registry was given.
var ErrNoRegistry error = diag.New(diag.Invalid, "no registry was given").
	WithHint("name one with -r URL or schema_registry_url")

// Cache fetches and compiles the schemas of one registry, and keeps those
// that were used recently. It is safe for concurrent use.
type Cache struct {
	registry *registry.Client
	glue     *registry.Glue
	now      func() time.Time

	index           memo[struct{}, *Index]
	latest          memo[string, *Compiled]
	entries         memo[registry.SubjectVersion, *registry.Entry]
	compiled        memo[schemaID, *Compiled]
	subjectVersions memo[schemaID, []registry.SubjectVersion]

	expected expectedSubjects
	// unpinned maps a schemaID to its [Cache.UnpinnedSubjects], if it has any.
	unpinned sync.Map
}

// schemaID identifies a schema, either by a number or by a UUID.
type schemaID struct {
	// scope is the prefix of the context, such as ":.eu:". It is empty for the default context.
	scope  string
	number int64
	guid   [16]byte
	series idSeries
}

// idSeries says who gave out an id. The same number means another schema in each series.
type idSeries uint8

const (
	// confluentID is a number or a GUID that the Confluent-compatible API takes.
	confluentID idSeries = iota
	apicurioGlobalID
	apicurioContentID
	// apicurioWideID stands in front of a body. It is a global id, unless the producer was set to write content ids.
	apicurioWideID
	// glueID is the UUID of a schema version in AWS Glue.
	glueID
	// avroFingerprint is the CRC-64 of a schema's canonical form.
	avroFingerprint
)

// idInSubject returns the id that a number stands for in the context of a subject.
func idInSubject(subject string, number int) schemaID {
	scope, _ := model.SplitSubject(subject)
	return schemaID{scope: scope, number: int64(number)}
}

func (id schemaID) isGUID() bool { return id.series == confluentID && id.guid != [16]byte{} }

// inSeries returns the same number as an id of another series.
func (id schemaID) inSeries(series idSeries) schemaID {
	id.series = series
	return id
}

func (id schemaID) String() string {
	switch {
	case id.series == glueID:
		return "AWS Glue schema version " + formatUUID(id.guid)
	case id.series == avroFingerprint:
		return fmt.Sprintf("Avro schema fingerprint %016x", uint64(id.number))
	case id.isGUID():
		return "schema GUID " + formatUUID(id.guid)
	default:
		return fmt.Sprintf("schema id %d", id.number)
	}
}

func formatUUID(b [16]byte) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// NewCache returns an empty cache. With a nil client it has no schemas.
func NewCache(client *registry.Client, now func() time.Time) *Cache {
	c := &Cache{registry: client, now: now}
	c.latest.limit = recentSchemas
	c.compiled.limit = recentSchemas
	return c
}

// WithGlue makes the cache ask AWS Glue for the schemas of Glue's records. Call it before the cache is used.
func (c *Cache) WithGlue(glue *registry.Glue) *Cache {
	c.glue = glue
	return c
}

// HasRegistry reports whether a registry was given.
func (c *Cache) HasRegistry() bool { return c.registry != nil }

// Ping checks that the registry, if there is one, responds.
func (c *Cache) Ping(ctx context.Context) error {
	if c.registry == nil {
		return nil
	}
	return c.registry.Ping(ctx)
}

// Refresh forgets the responses that can change.
func (c *Cache) Refresh() {
	c.index.clear()
	c.latest.clear()
	c.expected.set(nil)
	c.subjectVersions.clear()
	c.entries.clear() // A subject that was deleted for good starts again at version 1.
	c.compiled.forgetExpiringBefore(c.now().Add(keepForever / 2))
}

// Follow returns a follower, which finds the subjects that change. It returns nil without a registry.
func (c *Cache) Follow() *registry.Follower {
	if c.registry == nil {
		return nil
	}
	return c.registry.Follow()
}

// UnpinnedSubjects returns the other subjects whose next version could change a schema that has been
// fetched. They are those that it refers to without a fixed version, or by a version that is missing.
func (c *Cache) UnpinnedSubjects(schema *model.Schema) []string {
	stored, _ := c.unpinned.Load(idInSubject(schema.Subject, schema.ID))
	subjects, _ := stored.([]string)
	return subjects
}

// Latest returns a subject's newest schema. A schema that does not parse is returned together with the error.
func (c *Cache) Latest(ctx context.Context, subject string) (*Compiled, error) {
	if c.registry == nil {
		return nil, ErrNoRegistry
	}
	return c.latest.get(ctx, subject, c.now, func() (*Compiled, time.Duration, error) {
		entry, err := c.latestEntry(ctx, subject)
		if err != nil {
			return nil, lifetime(err, keepLatest), err
		}
		compiled, err := c.compileVersion(ctx, subject, entry)
		return compiled, lifetime(err, keepLatest), err
	})
}

// Unlisted returns the newest schema of a subject that the registry does not list, or nil.
// An alias is such a subject: it is only a setting that leads requests to another one.
func (c *Cache) Unlisted(ctx context.Context, subject string) *Compiled {
	if c.registry == nil || !c.registry.MayHaveAliases() {
		return nil
	}
	// An alias needs another subject to lead to.
	if index, err := c.Index(ctx); err != nil || len(index.subjects) == 0 {
		return nil
	}
	// Nothing says that the subject exists, so a failure is no loss. A registry denies one that it hides.
	compiled, err := c.Latest(ctx, subject)
	if err != nil {
		return nil
	}
	return compiled
}

// Version returns one version of a subject, even a soft-deleted one.
func (c *Cache) Version(ctx context.Context, subject string, version int) (*Compiled, error) {
	if c.registry == nil {
		return nil, ErrNoRegistry
	}
	entry, err := c.entry(ctx, registry.SubjectVersion{Subject: subject, Version: version})
	if err != nil {
		return nil, err
	}
	return c.compileVersion(ctx, subject, entry)
}

// Compatibility returns a subject's compatibility level, or else the registry's.
func (c *Cache) Compatibility(ctx context.Context, subject string) (string, error) {
	if c.registry == nil {
		return "", ErrNoRegistry
	}
	return c.registry.Compatibility(ctx, subject)
}

// Index returns an index of the live subjects. Without a registry it is empty.
func (c *Cache) Index(ctx context.Context) (*Index, error) {
	if c.registry == nil {
		return &Index{}, nil
	}
	return c.index.get(ctx, struct{}{}, c.now, func() (*Index, time.Duration, error) {
		listing, err := c.registry.Subjects(ctx, false)
		if err != nil {
			return nil, keepIndexError, err
		}
		return newIndex(listing), keepLatest, nil
	})
}

// Subjects lists all subjects with only their names, and marks the soft-deleted ones.
// capped is set when the registry is likely to have cut the list short.
func (c *Cache) Subjects(ctx context.Context) (subjects []model.Subject, capped bool, err error) {
	if c.registry == nil {
		return nil, false, ErrNoRegistry
	}
	live, err := c.registry.Subjects(ctx, false)
	if err != nil {
		return nil, false, err
	}
	all, err := c.registry.Subjects(ctx, true)
	if err != nil {
		return nil, false, err
	}

	names := slices.Concat(live.Subjects, all.Subjects)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		// A subject that is missing from a capped list may be live all the same.
		_, isLive := slices.BinarySearch(live.Subjects, name)
		subjects = append(subjects, model.Subject{Name: name, Deleted: !isLive && !live.Capped})
	}
	return subjects, live.Capped || all.Capped, nil
}

// Describe fills in the versions, compatibility level and newest schema of each subject, or its Err.
func (c *Cache) Describe(ctx context.Context, subjects []model.Subject) {
	var group task.Group
	group.SetLimit(parallelDescribes)
	for i := range subjects {
		subject := &subjects[i]
		group.Go(func() error {
			subject.Err = task.Recover(func() error { return c.describe(ctx, subject) })
			return nil
		})
	}
	_ = group.Wait() // Each subject holds its own error, or its own panic.
}

func (c *Cache) describe(ctx context.Context, subject *model.Subject) error {
	if c.registry == nil {
		return ErrNoRegistry
	}
	if err := c.listVersions(ctx, subject); err != nil {
		return err
	}

	latest, schemaErr := c.Version(ctx, subject.Name, subject.Versions[len(subject.Versions)-1])
	if latest == nil {
		return schemaErr
	}
	subject.Latest = latest.Schema

	// A schema that does not parse still has a level.
	level, levelErr := c.registry.Compatibility(ctx, subject.Name)
	subject.Compatibility = level
	if schemaErr != nil {
		return schemaErr
	}
	return levelErr
}

// listVersions gives a subject at least one version, or fails. It marks the subject if it has only soft-deleted ones.
func (c *Cache) listVersions(ctx context.Context, subject *model.Subject) error {
	versions, err := c.registry.Versions(ctx, subject.Name, subject.Deleted)
	if errors.Is(err, registry.ErrNotFound) && !subject.Deleted {
		versions, err = c.registry.Versions(ctx, subject.Name, true)
		subject.Deleted = err == nil
	}
	subject.Versions = versions

	if err == nil && len(versions) == 0 {
		err = registry.ErrNotFound
	}
	if errors.Is(err, registry.ErrNotFound) {
		return fmt.Errorf("subject %s is %w", subject.Name, err)
	}
	return err
}

// entry fetches one version of a subject. The version may be [newestVersion].
func (c *Cache) entry(ctx context.Context, key registry.SubjectVersion) (*registry.Entry, error) {
	return c.entries.get(ctx, key, c.now, func() (*registry.Entry, time.Duration, error) {
		if key.Version == newestVersion {
			entry, err := c.registry.Latest(ctx, key.Subject)
			return entry, lifetime(err, keepLatest), err
		}
		entry, err := c.registry.Version(ctx, key.Subject, key.Version)
		return entry, lifetime(err, keepForever), err
	})
}

// compileVersion returns the schema of an entry as a version of a subject. It is compiled only if its id is not cached.
func (c *Cache) compileVersion(ctx context.Context, subject string, entry *registry.Entry) (*Compiled, error) {
	id := idInSubject(subject, entry.ID)
	load := func() (*Compiled, time.Duration, error) { return c.compileEntry(ctx, id.scope, entry) }
	compiled, err := c.compiled.get(ctx, id, c.now, load)

	// A cached "not found" is from before the schema was registered, and a cached
	// schema with another text is from before the registry was started afresh.
	hasOtherText := compiled != nil && compiled.Schema.Text != entry.Text
	if hasOtherText || errors.Is(err, registry.ErrNotFound) {
		c.compiled.forget(id)
		compiled, err = c.compiled.get(ctx, id, c.now, load)
	}

	if compiled == nil {
		return nil, err
	}
	if err != nil {
		err = fmt.Errorf("subject %s, version %d, %w", subject, entry.Version, err)
	}
	return compiled.asVersion(entry.ID, subject, entry.Version), err
}

// byID fetches and compiles the schema that has an id. The result has no subject.
func (c *Cache) byID(ctx context.Context, id schemaID) (*Compiled, error) {
	if c.registry == nil && id.series != glueID {
		return nil, ErrNoRegistry
	}
	return c.compiled.get(ctx, id, c.now, func() (*Compiled, time.Duration, error) {
		if kind, isApicurio := apicurioKinds[id.series]; isApicurio {
			return c.loadFromApicurio(ctx, kind, id.number)
		}
		entry, err := c.entryByID(ctx, id)
		if err != nil {
			return nil, lifetime(err, keepForever), err
		}
		if id.isGUID() {
			return c.compileEntry(ctx, entry.Scope, entry)
		}
		return c.compileEntry(ctx, id.scope, entry)
	})
}

func (c *Cache) entryByID(ctx context.Context, id schemaID) (*registry.Entry, error) {
	switch {
	case id.series == glueID:
		return c.glue.SchemaVersion(ctx, formatUUID(id.guid))
	case id.isGUID():
		return c.registry.ByGUID(ctx, id.scope, formatUUID(id.guid))
	default:
		return c.registry.ByID(ctx, id.scope, id.number)
	}
}

// compileEntry fetches an entry's references and compiles it. It also returns how long the result may be cached.
func (c *Cache) compileEntry(
	ctx context.Context, scope string, entry *registry.Entry,
) (*Compiled, time.Duration, error) {
	references := newReferenceResolver(c)
	source, err := references.resolve(ctx, scope, entry, nil)
	if err != nil {
		return nil, 0, err
	}

	compiled, err := compile(source)
	compiled.applyTags(newFieldTags(entry))
	compiled.scope = scope
	compiled.registeredVersion = entry.Version
	compiled.Schema.ID = entry.ID
	compiled.Schema.Warnings = slices.Concat(compiled.Schema.Warnings, references.warnings)
	if len(references.unpinnedSubjects) > 0 {
		c.unpinned.Store(schemaID{scope: scope, number: int64(entry.ID)}, references.unpinnedSubjects)
	}
	if len(references.warnings) > 0 || len(references.unpinnedSubjects) > 0 {
		return compiled, keepMissing, err
	}
	return compiled, keepForever, err
}

// subjectVersionsOf lists the subjects and versions that hold the schema with a numeric id.
func (c *Cache) subjectVersionsOf(ctx context.Context, id schemaID) ([]registry.SubjectVersion, error) {
	return c.subjectVersions.get(ctx, id, c.now, func() ([]registry.SubjectVersion, time.Duration, error) {
		if kind, isApicurio := apicurioKinds[id.series]; isApicurio {
			versions, err := c.registry.ApicurioVersions(ctx, kind, id.number)
			return versions, lifetime(err, keepSubjectVersions), err
		}
		versions, err := c.registry.SubjectVersions(ctx, id.scope, int(id.number))
		return versions, lifetime(err, keepSubjectVersions), err
	})
}

// lifetime returns how long the outcome of a request is cached. An error that may pass, such as an outage, is not.
func lifetime(err error, ifFound time.Duration) time.Duration {
	switch {
	case err == nil, errors.Is(err, ErrUnparsable):
		return ifFound
	case errors.Is(err, registry.ErrNotFound), errors.Is(err, registry.ErrNoRoute):
		return keepMissing
	default:
		return 0
	}
}
