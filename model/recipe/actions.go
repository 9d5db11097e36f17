package recipe

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/model/recipe/document"
)

// Pipeline is a file of DataHub Actions: which events to read, and what to do with each.
type Pipeline struct {
	Name    string      `key:"name,required"`
	Enabled bool        `key:"enabled" default:"true"`
	Source  EventSource `key:"source,required"`
	Filters []Step      `key:"filters"`
	// Transform starts with the older `filter` block, if the file has one.
	Transform []Step          `key:"transform"`
	Action    Step            `key:"action,required"`
	DataHub   *Client         `key:"datahub"` // nil unless given
	Options   PipelineOptions `key:"options"`

	// Warnings names what was accepted but deserves a look, each with its line.
	Warnings []string

	root *document.Node
}

// ParsePipeline reads an Actions file as [ParseWithFiles] reads a recipe. Of one
// that is not enabled nothing else is read, so its variables need not be set.
func ParsePipeline(name string, data []byte, env func(string) (string, bool), store document.StoreFunc) (*Pipeline, error) {
	r := document.NewReader(env)
	root := r.Read(name, data)
	if root == nil {
		return nil, r.Err()
	}
	enabled := true
	r.Expand(root.Get("enabled"))
	if r.Decode(root.Get("enabled"), &enabled); !enabled && r.Err() == nil {
		return &Pipeline{}, nil
	}
	r.Expand(root)
	r.StoreFiles(root, store)

	var file struct {
		Pipeline
		Filter *document.Node `key:"filter"`
	}
	r.Decode(root, &file)
	if err := r.Err(); err != nil {
		return nil, err
	}
	p := &file.Pipeline
	if file.Filter.Kind() != document.Null {
		p.Transform = slices.Insert(p.Transform, 0, Step{Component: Component{Type: "__filter", Config: file.Filter, node: file.Filter}})
	}
	p.Warnings, p.root = r.Warnings(), root
	return p, nil
}

// DataHubConfig returns the datahub block as JSON, secrets and all, for a plug-in that makes its own client.
func (p *Pipeline) DataHubConfig() (json.RawMessage, error) {
	return json.Marshal(p.root.Get("datahub").Value())
}

// Step is a filter, a transformer or an action.
type Step struct {
	Component
	// Timeout bounds each call of a plug-in or a webhook.
	Timeout time.Duration `key:"timeout_sec" default:"300" above:"0"`
}

// DecodeNode implements [document.Decoder].
func (s *Step) DecodeNode(r *document.Reader, n *document.Node) {
	r.Fields(n, s)
	r.Members(s.Config)
	s.Type, s.node = strings.TrimSpace(s.Type), n
}

// PipelineOptions say what happens to an event that fails.
type PipelineOptions struct {
	RetryCount      int    `key:"retry_count" min:"0"`
	FailureMode     string `key:"failure_mode" default:"CONTINUE" oneof:"CONTINUE THROW"`
	FailedEventsDir string `key:"failed_events_dir" default:"/tmp/logs/datahub/actions"`

	_ struct{} `unknown:"warn"`
}

// The keys of [EventSource.Routes].
const (
	RouteChanges    = "mcl"
	RouteTimeseries = "mcl_timeseries"
	RoutePlatform   = "pe"
)

// EventSource is where DataHub publishes its events.
type EventSource struct {
	Connection     Connection        `key:"connection"`
	Routes         map[string]string `key:"topic_routes"` // the topic of each kind of event that is read
	AsyncCommit    bool              `key:"async_commit_enabled" default:"true"`
	CommitInterval time.Duration     `key:"async_commit_interval" default:"10000" unit:"ms" above:"0"`
	CommitAttempts int               `key:"commit_retry_count" default:"5" min:"0"`
	CommitBackoff  time.Duration     `key:"commit_retry_backoff" default:"10" min:"0"` // the longest wait
	EarlyFilter    bool              `key:"enable_mcl_pre_deserialization_filter" default:"true"`
}

// DecodeNode implements [document.Decoder].
func (s *EventSource) DecodeNode(r *document.Reader, n *document.Node) {
	var block Component
	if r.Decode(n, &block); !strings.EqualFold(strings.TrimSpace(block.Type), "kafka") {
		r.Failf(n.Get("type"), "the source %.64q is not supported; only kafka is", block.Type)
		return
	}
	r.Fields(block.Config, s)
	if s.Connection.SchemaRegistryURL == "" {
		base, _ := r.LookupEnv("DATAHUB_GMS_BASE_PATH")
		s.Connection.SchemaRegistryURL = "http://localhost:8080" + strings.TrimRight(base, "/") + "/schema-registry/api/"
	}
	defaults := map[string]string{
		RouteChanges:    "MetadataChangeLog_Versioned_v1",
		RouteTimeseries: "MetadataChangeLog_Timeseries_v1",
		RoutePlatform:   "PlatformEvent_v1",
	}
	if len(s.Routes) == 0 {
		s.Routes = defaults
		return
	}
	routes := block.Config.Get("topic_routes")
	for _, route := range slices.Sorted(maps.Keys(s.Routes)) {
		switch s.Routes[route] = strings.TrimSpace(s.Routes[route]); {
		case defaults[route] == "":
			r.Warnf(routes.Get(route), "unknown route, ignored; the routes are mcl, mcl_timeseries and pe")
			delete(s.Routes, route)
		case s.Routes[route] == "":
			r.Failf(routes.Get(route), "must name a topic; remove the key to leave these events unread")
		}
	}
	if len(s.Routes) == 0 {
		r.Failf(routes, "names no route; give a topic for mcl, mcl_timeseries or pe")
	}
}

// otherClients matches the properties that DataHub's deployments set for their Java services.
var otherClients = regexp.MustCompile(`^(ssl\.(key|trust)store.*|(kafkastore|basic\.auth|schema\.registry)\..*|` +
	`sasl\.(jaas\.config|login\.class|(client|login)\.callback\.handler\.class)|ssl\.(enabled\.protocols|protocol)|` +
	`partition\.assignment\.strategy|group\.id)$`)

// AddEnvironment takes the consumer properties that the file lacks from variables
// such as KAFKA_PROPERTIES_SASL_MECHANISM, which is how DataHub's charts pass them.
func (s *EventSource) AddEnvironment(variables map[string]string) {
	if strings.EqualFold(variables["DATAHUB_ACTIONS_KAFKA_ENV_PROPERTIES_ENABLED"], "false") {
		return
	}
	for variable, value := range variables {
		name, found := strings.CutPrefix(variable, "KAFKA_PROPERTIES_")
		if name = strings.ToLower(name); name != "oauth_cb" {
			name = strings.ReplaceAll(name, "_", ".")
		}
		if _, given := s.Connection.ConsumerConfig[name]; found && !given && value != "" && !otherClients.MatchString(name) {
			s.Connection.ConsumerConfig[name] = model.Secret(value)
		}
	}
}
