package source

import (
	"context"
	"slices"
	"time"

	"topiclens/kafka"
	"topiclens/kafka/auth"
	"topiclens/kafka/recording"
	"topiclens/kafka/transport"
	"topiclens/model/recipe"
	"topiclens/model/task"
	"topiclens/schema"
	"topiclens/schema/registry"
)

// maxReplayWorkers bounds the number of workers that an archive can ask for.
const maxReplayWorkers = 1024

// Info describes a connection. A recording stores it under these JSON names.
type Info struct {
	// ID tells the cluster from others: its own id once a broker has answered, or else its address.
	ID string `json:"id"`
	// Security says how the brokers are reached, such as "SASL_SSL SCRAM-SHA-512".
	Security string `json:"security"`
	// Warnings name the settings that have no effect.
	Warnings []string `json:"warnings"`
	// Workers is how many workers share a scan. It decides which records a large
	// sample's sketches keep, so a replay uses as many as the recorded run did.
	Workers int `json:"workers"`
	// GlueURL is the address of AWS Glue's registry, or empty if no region was named.
	GlueURL string `json:"glueUrl,omitempty"`
	// AllLookups is false in a recording that has only the basic requests to
	// the registry. See [registry.Client.BasicRequestsOnly].
	AllLookups bool `json:"allLookups,omitempty"`
}

// Connection is a cluster and its registry.
type Connection struct {
	Info
	Cluster kafka.Cluster
	// Schemas caches what the registry answers. It exists even if there is no registry.
	Schemas *schema.Cache

	// These are nil in a replay, and registry also if there is none.
	credentials *auth.Broker
	client      *kafka.Client
	registry    *auth.Service
}

// Dial connects, and checks that a broker answers and accepts the credentials.
// A replay reads no credentials and makes no Kafka client.
func (s Source) Dial(ctx context.Context, settings recipe.Connection) (*Connection, error) {
	if s.Recording == nil {
		return s.dialLive(ctx, settings)
	}
	var live *Connection
	info, err := recording.RecordOrReplay(ctx, s.Recording, recording.Connection, "", func() (Info, error) {
		var err error
		live, err = s.dialLive(ctx, settings)
		if err != nil {
			return Info{}, err
		}
		// An explorer that opens the recording pings the registry first, so the recording needs the response.
		_ = live.Schemas.Ping(ctx)
		return live.Info, nil
	})
	if err != nil {
		return nil, err
	}
	if s.IsReplay() {
		return s.replayConnection(info, settings.SchemaRegistryURL)
	}
	live.Cluster = s.Recording.Cluster(live.Cluster)
	return live, nil
}

func (s Source) dialLive(ctx context.Context, settings recipe.Connection) (*Connection, error) {
	c, err := s.Prepare(settings)
	if err != nil {
		return nil, err
	}
	if err := c.Ping(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (s Source) replayConnection(info Info, registryURL string) (*Connection, error) {
	c := &Connection{Cluster: s.Recording.Cluster(nil)}
	client, err := s.registryClient(c, recipe.Connection{SchemaRegistryURL: registryURL})
	if err != nil {
		return nil, err
	}
	if client != nil {
		client.BasicRequestsOnly = !info.AllLookups
	}
	c.Schemas = schema.NewCache(client, time.Now)
	if info.GlueURL != "" {
		replaying := transport.NewClient(transport.Config{Interceptor: s.Recording})
		c.Schemas.WithGlue(registry.NewGlue(info.GlueURL, replaying))
	}
	c.Info = info
	c.Workers = min(max(info.Workers, 1), maxReplayWorkers)
	return c, nil
}

// Prepare reads the settings and the files that they name, and uses no network. It is
// for a caller that tests the brokers and the registry apart, or needs only the registry.
func (s Source) Prepare(settings recipe.Connection) (*Connection, error) {
	credentials, err := auth.Kafka(s.AuthEnv(), settings.Bootstrap, settings.ConsumerConfig)
	if err != nil {
		return nil, err
	}
	c := &Connection{credentials: credentials}
	c.Security = credentials.Label
	c.Warnings = slices.Clone(credentials.Warnings)
	c.Workers = task.Cores
	if err := s.openRegistry(c, settings); err != nil {
		c.Close()
		return nil, err
	}
	c.client, err = kafka.New(kafka.Config{
		Bootstrap:  settings.Bootstrap,
		Timeout:    settings.ClientTimeout,
		Options:    credentials.Options,
		MaxRate:    settings.MaxRate,
		Pacer:      s.Pacer,
		OnThrottle: s.OnThrottle,
	})
	if err != nil {
		c.Close()
		return nil, err
	}
	c.Cluster = c.client
	c.ID = c.client.ID()
	return c, nil
}

// OpenRegistry returns a connection that has only the registry: its Cluster is nil,
// and the settings of the brokers are not read. Like Prepare, it uses no network.
func (s Source) OpenRegistry(settings recipe.Connection) (*Connection, error) {
	c := &Connection{}
	if err := s.openRegistry(c, settings); err != nil {
		return nil, err
	}
	return c, nil
}

// openRegistry gives a live connection its schema cache.
func (s Source) openRegistry(c *Connection, settings recipe.Connection) error {
	client, err := s.registryClient(c, settings)
	if err != nil {
		return err
	}
	c.Schemas = schema.NewCache(client, time.Now)
	c.AllLookups = true

	glue, err := auth.Glue(s.AuthEnv(), settings.SchemaRegistryConfig)
	if glue == nil {
		return err
	}
	c.GlueURL = glue.URL
	c.Warnings = append(c.Warnings, glue.Warnings...)
	c.Schemas.WithGlue(registry.NewGlue(glue.URL, transport.NewClient(glue.Transport)))
	return nil
}

// registryClient returns the client of the Confluent-compatible registry, or nil if there is none.
func (s Source) registryClient(c *Connection, settings recipe.Connection) (*registry.Client, error) {
	if settings.SchemaRegistryURL == "" {
		if len(auth.WithoutGlue(settings.SchemaRegistryConfig)) > 0 {
			c.Warnings = append(c.Warnings, "the registry's settings are ignored, since no registry URL is given")
		}
		return nil, nil
	}
	service, err := auth.Registry(s.AuthEnv(), settings.SchemaRegistryURL, settings.SchemaRegistryConfig)
	if err != nil {
		return nil, err
	}
	c.registry = service
	c.Warnings = append(c.Warnings, service.Warnings...)
	client := registry.New(service.URL, transport.NewClient(service.Transport))
	client.NoSchemaLists = s.Recording != nil
	return client, nil
}

// Ping checks that a broker of a prepared connection answers and accepts the credentials.
// It gets a token first, so that a failure to get one is not taken for a silent broker.
func (c *Connection) Ping(ctx context.Context) error {
	if err := c.credentials.Login(ctx); err != nil {
		return err
	}
	if err := c.client.Ping(ctx); err != nil {
		return err
	}
	c.ID = c.client.ID()
	return nil
}

// Close ends the connections and any plug-in.
func (c *Connection) Close() {
	if c.client != nil {
		c.client.Close()
	}
	if c.registry != nil {
		c.registry.Close()
	}
	if c.credentials != nil {
		c.credentials.Close()
	}
}
