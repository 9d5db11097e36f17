package page

import (
	"errors"
	"net/url"
	"strings"

	"topiclens/export/aspect"
	"topiclens/export/ingest"
	"topiclens/model"
	"topiclens/model/recipe"
	"topiclens/ui/widget"
)

// This file starts exports and keeps track of them for a [Cluster]. One export is an [Export].

// exports says where a cluster's exports go, and which one was the last.
type exports struct {
	// sink is that of the recipe, or the file that the user named because the recipe has none.
	sink recipe.Sink
	// askBeforeReplacing is set while the sink is a file that the recipe's
	// own runs write, and the user has not yet agreed to replace it.
	askBeforeReplacing bool
	// latest is the export in progress, or else the last one that finished. It may be nil.
	latest *Export
}

func (e *exports) hasSink() bool { return e.sink.Type != "" && e.sink.Type != recipe.SinkConsole }

// exportRequest says what to export.
type exportRequest struct {
	topics []string
	// onScreen, if set, is a finished profile of one of the topics, which then need not be read again.
	onScreen *model.Dataset
	// review shows the plan and waits for the user before anything is sent to a server.
	review bool
}

// startExport starts an export, after asking the user for a file if it needs one.
func (c *Cluster) startExport(request exportRequest) {
	switch {
	case len(request.topics) == 0:
		c.host.Notify(dim("no topic to export"))
	case c.Exporting():
		c.host.Notify(warn("an export is under way; :export shows it"))
	case !c.exports.hasSink():
		askForFile(c.host, "export to file", "topiclens.json", func(name string) {
			c.exports.sink = recipe.NewFileSink(name)
			c.startExport(request)
		})
	case c.exports.askBeforeReplacing:
		confirmReplacing(c.host, c.exports.sink.File.Filename, func() {
			c.exports.askBeforeReplacing = false
			c.startExport(request)
		})
	default:
		c.exports.latest = newExport(c, request)
	}
}

// Exporting reports whether an export is being planned or sent.
func (c *Cluster) Exporting() bool {
	return c.exports.latest != nil && c.exports.latest.task.Busy()
}

// ShowExport opens the latest export.
func (c *Cluster) ShowExport() error {
	if c.exports.latest == nil {
		return errors.New("nothing was exported yet; e exports the marked topics")
	}
	c.exports.latest.show()
	return nil
}

// exportStatus says that an export is under way, or else where one would go. It is empty if there is no sink.
func (c *Cluster) exportStatus() widget.Line {
	if c.Exporting() {
		return spinning(c.host, "exporting…")
	}
	if name := sinkName(c.exports.sink); name != "" {
		return dim("sink: " + name)
	}
	return nil
}

func sinkName(sink recipe.Sink) string {
	switch {
	case sink.File != nil:
		return sink.File.Filename
	case sink.REST != nil:
		return "DataHub"
	case sink.Kafka != nil:
		return "DataHub's Kafka"
	default:
		return ""
	}
}

// recipeFor returns the content of a recipe that exports the same topics without the explorer.
func (c *Cluster) recipeFor(topics func() []string) func() ([]byte, error) {
	return func() ([]byte, error) { return ingest.RecipeFor(c.Recipe, c.exports.sink, topics()) }
}

// openInDataHub opens a topic's page in DataHub's web app.
func (c *Cluster) openInDataHub(topic string) {
	rest := c.exports.sink.REST
	if rest == nil {
		c.host.Notify(warn("no DataHub server is known; give one as the sink, with --sink URL"))
		return
	}
	server, err := url.Parse(rest.Server)
	if err != nil || topic == "" {
		return
	}
	urn := aspect.DatasetURN(&c.Recipe.Source, topic)
	c.host.OpenURL(webAppURL(*server) + "/dataset/" + url.QueryEscape(urn))
}

// webAppURL guesses the address of DataHub's web app from that of its API, by DataHub's defaults.
// It gives http://datahub:9002 for http://datahub:8080, and https://example.com for https://example.com/api/gms.
func webAppURL(api url.URL) string {
	const apiPort, webPort = "8080", "9002"
	site := api
	site.User = nil
	if site.Port() == apiPort {
		site.Host = strings.TrimSuffix(site.Host, apiPort) + webPort
	}
	site.Path = strings.TrimSuffix(site.Path, "/gms")
	site.Path = strings.TrimSuffix(site.Path, "/api")
	return site.String()
}
