// Package aspect renders datasets as DataHub's aspects, with the URNs and field
// paths that DataHub's own Kafka source gives them. It does no I/O.
package aspect

// Aspect is the body of a proposal.
type Aspect interface {
	// Name is DataHub's name for the aspect.
	Name() string
}

// Status says whether an entity is soft-deleted.
type Status struct {
	Removed bool `json:"removed"`
}

// PlatformInstance places a dataset on a platform and, if named, one instance of it.
type PlatformInstance struct {
	Platform string `json:"platform"`
	Instance string `json:"instance,omitempty"`
}

// DatasetProperties is a dataset's name, description and free properties.
type DatasetProperties struct {
	CustomProperties map[string]string `json:"customProperties"`
	ExternalURL      string            `json:"externalUrl,omitempty"`
	DisplayName      string            `json:"name"`
	Description      string            `json:"description,omitempty"`
	Tags             []string          `json:"tags"`
}

// SubTypes says what sort of dataset it is.
type SubTypes struct {
	TypeNames []string `json:"typeNames"`
}

// BrowsePath is where the catalogue's browser shows an entity.
type BrowsePath struct {
	Path []BrowseEntry `json:"path"`
}

// BrowseEntry is one level of a BrowsePath.
type BrowseEntry struct {
	ID  string `json:"id"`
	URN string `json:"urn,omitempty"`
}

// AuditStamp says who changed something, and when.
type AuditStamp struct {
	Time  int64  `json:"time"`
	Actor string `json:"actor"`
}

var zeroStamp = AuditStamp{Actor: "urn:li:corpuser:unknown"}

// Name implements [Aspect].
func (*Status) Name() string { return "status" }

// Name implements [Aspect].
func (*PlatformInstance) Name() string { return "dataPlatformInstance" }

// Name implements [Aspect].
func (*DatasetProperties) Name() string { return "datasetProperties" }

// Name implements [Aspect].
func (*SubTypes) Name() string { return "subTypes" }

// Name implements [Aspect].
func (*BrowsePath) Name() string { return "browsePathsV2" }
