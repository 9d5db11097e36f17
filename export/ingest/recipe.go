package ingest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"topiclens/kafka/auth"
	"topiclens/model"
	"topiclens/model/disk"
	"topiclens/model/recipe"
)

// SinkFor reads what a person typed as a sink: the URL of a DataHub server, whose
// token is taken from DATAHUB_GMS_TOKEN, or else the name of a file.
func SinkFor(target string, env func(string) (string, bool)) recipe.Sink {
	if lower := strings.ToLower(target); !strings.HasPrefix(lower, "http://") && !strings.HasPrefix(lower, "https://") {
		return recipe.NewFileSink(target)
	}
	token, _ := env(recipe.TokenVariable)
	return recipe.NewRESTSink(target, model.Secret(token))
}

// DefaultSink is where a recipe without a sink writes: to DATAHUB_GMS_URL, or
// else to the server that `datahub init` left in ~/.datahubenv. With neither it has no Type.
func DefaultSink(env func(string) (string, bool)) (recipe.Sink, error) {
	if url, _ := env("DATAHUB_GMS_URL"); url != "" {
		if to := SinkFor(url, env); to.REST != nil {
			return to, nil
		}
		return recipe.Sink{}, errors.New("DATAHUB_GMS_URL is not a URL; set it like http://datahub-gms:8080")
	}
	unix, _ := env("HOME")
	windows, _ := env("USERPROFILE")
	if unix == "" && windows == "" {
		return recipe.Sink{}, nil
	}
	name := filepath.Join(cmp.Or(unix, windows), ".datahubenv")
	data, err := disk.Read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return recipe.Sink{}, nil
	} else if err != nil {
		return recipe.Sink{}, fmt.Errorf("cannot read %s: %w; mend the file, or add a sink to the recipe", name, errors.Unwrap(err))
	}
	return recipe.ParseDataHubEnv(name, data)
}

// RecipeFor writes a recipe whose scheduled runs export exactly these topics, as
// an [Exporter] would. It keeps r's settings, with variables in place of secrets.
func RecipeFor(r *recipe.Recipe, to recipe.Sink, topics []string) ([]byte, error) {
	if len(topics) == 0 {
		return nil, errors.New("no topic is marked; mark some first")
	}
	draft := r.Draft()
	set := func(value any, keys ...string) { draft.Set(value, append([]string{"source", "config"}, keys...)...) }
	var allow []string
	for _, topic := range slices.Sorted(slices.Values(topics)) {
		allow = append(allow, regexp.QuoteMeta(topic)+"$")
	}
	set(map[string]any{"allow": slices.Compact(allow), "ignoreCase": false}, "topic_patterns")
	set(true, "schema_resolution", "enabled")
	set(true, "profiling", "enabled")
	if !r.Has("source.config.profiling") {
		set(ExportSample, "profiling", "sample_size")
		for _, metric := range []string{"quantiles", "histogram", "distinct_value_frequencies"} {
			set(true, "profiling", "include_field_"+metric)
		}
	}
	// With the state of the wider recipe, the first run would remove every topic that is not marked.
	set(nil, "stateful_ingestion")
	// It would likewise withdraw the jobs' edges to those topics, and subjects are not among what was marked.
	set(nil, "lineage")
	set(nil, "ingest_schemas_as_entities")
	draft.Set(nil, "run_id")
	if err := draft.SetSink(to); err != nil {
		return nil, err
	}
	return draft.YAML(auth.IsSecret)
}
