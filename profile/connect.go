package profile

import (
	"cmp"
	"context"
	"slices"
	"time"

	"topiclens/kafka"
	"topiclens/kafka/auth"
	"topiclens/kafka/recording"
	"topiclens/kafka/transport"
	"topiclens/model/recipe"
	"topiclens/profile/finding"
	"topiclens/schema"
	"topiclens/schema/registry"
)

// Client is a cluster that can be told from others.
type Client interface {
	kafka.Cluster
	ID() string
}

// Connection is a cluster and its registry, ready for use.
type Connection struct {
	Client  Client
	Catalog *schema.Catalog
	// Security says how the brokers are reached, and Warnings name the settings that have no effect.
	Security string
	Warnings []string

	broker  *auth.Broker
	brokers *kafka.Client
	// workers, if set, are those of the engine.
	workers int
	closers []func()
}

// Connect reads the settings and the files that they name. It uses no network.
func Connect(settings recipe.Connection) (*Connection, error) {
	broker, err := auth.Kafka(settings.Bootstrap, settings.ConsumerConfig)
	if err != nil {
		return nil, err
	}
	c := &Connection{Security: broker.Label, Warnings: slices.Clone(broker.Warnings), broker: broker, closers: []func(){broker.Close}}
	if err := c.openCatalog(settings); err != nil {
		c.Close()
		return nil, err
	}
	if c.brokers, err = kafka.New(kafka.Config{Bootstrap: settings.Bootstrap, Timeout: settings.ClientTimeout, Options: broker.Options}); err != nil {
		c.Close()
		return nil, err
	}
	c.Client, c.closers = c.brokers, append(c.closers, c.brokers.Close)
	return c, nil
}

func (c *Connection) openCatalog(settings recipe.Connection) error {
	var client *registry.Client
	if settings.SchemaRegistryURL != "" {
		service, err := auth.Registry(settings.SchemaRegistryURL, settings.SchemaRegistryConfig)
		if err != nil {
			return err
		}
		c.Warnings, c.closers = append(c.Warnings, service.Warnings...), append(c.closers, service.Close)
		client = registry.New(service.URL, transport.NewClient(service.Transport))
	} else if len(settings.SchemaRegistryConfig) > 0 {
		c.Warnings = append(c.Warnings, "the registry's settings are ignored, since no registry URL is given")
	}
	c.Catalog = schema.NewCatalog(client, time.Now)
	return nil
}

// Dial connects, and checks that a broker answers and accepts the credentials.
func Dial(ctx context.Context, settings recipe.Connection) (*Connection, error) {
	if tape := recording.From(ctx); tape != nil {
		return dialTape(ctx, tape, settings)
	}
	return dial(ctx, settings)
}

func dial(ctx context.Context, settings recipe.Connection) (*Connection, error) {
	c, err := Connect(settings)
	if err != nil {
		return nil, err
	}
	if err := c.Ping(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// Ping checks that a broker answers and accepts the credentials. It gets a token
// first, so that a failure to get one is not taken for a broker that is silent.
func (c *Connection) Ping(ctx context.Context) error {
	if err := c.broker.Login(ctx); err != nil {
		return err
	}
	return c.brokers.Ping(ctx)
}

// Engine makes an engine on the connection.
func (c *Connection) Engine(options Options) *Engine {
	options.Workers = cmp.Or(options.Workers, c.workers)
	return New(c.Client, c.Catalog, options)
}

// Close ends the connections and any plug-in.
func (c *Connection) Close() {
	for _, closer := range slices.Backward(c.closers) {
		closer()
	}
}

// OptionsFor gives the options that a recipe asks for.
func OptionsFor(source *recipe.Source) Options {
	options := Options{
		SubjectMap:         source.TopicSubjectMap,
		NoTopicRecordNames: source.DisableTopicRecordNamingStrategy,
		Samples:            source.Profiling.FieldSampleValuesLimit,
		Depth:              source.Profiling.NestedFieldMaxDepth,
		Personal:           finding.Policy{Ignore: source.PersonalData.Ignore, TagsField: source.SchemaTagsField},
	}
	if r := source.SchemaResolution; r.Enabled {
		options.Probe = &Probe{From: r.OffsetResetStrategy, Size: int64(r.MaxMessagesPerTopic), Timeout: r.SampleTimeout}
	}
	return options
}

// Exploring returns the options for a person at a terminal, for whom every topic is resolved in full.
func (o Options) Exploring() Options {
	o.Probe = &Probe{From: "latest", Size: 100, Timeout: 10 * time.Second}
	return o
}
