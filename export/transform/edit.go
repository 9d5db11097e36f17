package transform

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"topiclens/export/aspect"
	"topiclens/model/recipe"
)

func addProperties(b builder) step {
	var c struct {
		Semantics
		Properties map[string]string `key:"properties,required"`
	}
	b.Decode(b.config, &c)
	b.changes(&aspect.DatasetProperties{}, c.Semantics)
	return func(d *Dataset) error {
		if properties := find[*aspect.DatasetProperties](d); properties != nil {
			if c.Replace {
				clear(properties.CustomProperties)
			}
			maps.Copy(properties.CustomProperties, c.Properties)
		}
		return nil
	}
}

func replaceURL(b builder) step {
	var c struct {
		Pattern     recipe.Regexp `key:"input_pattern,required"`
		Replacement string        `key:"replacement"`
	}
	b.Decode(b.config, &c)
	return func(d *Dataset) (err error) {
		if properties := find[*aspect.DatasetProperties](d); properties != nil && properties.ExternalURL != "" {
			properties.ExternalURL, err = c.Pattern.Replace(properties.ExternalURL, c.Replacement)
		}
		return err
	}
}

func markStatus(b builder) step {
	var c struct {
		Removed bool `key:"removed,required"`
	}
	b.Decode(b.config, &c)
	return func(d *Dataset) error {
		put(d, &aspect.Status{Removed: c.Removed}, nil)
		return nil
	}
}

func setBrowsePath(b builder) step {
	var c struct {
		Semantics
		Path []string `key:"path,required"`
	}
	b.Decode(b.config, &c)
	if c.Mode == "PATCH" {
		b.Warnf(b.config.Get("semantics"), "has no effect on a browse path; it can be removed")
	}
	return func(d *Dataset) error {
		var existing []aspect.BrowseEntry
		if found := find[*aspect.BrowsePath](d); found != nil {
			existing = found.Path
		}
		path := []aspect.BrowseEntry{}
		for _, level := range c.Path {
			path = append(path, expandLevel(strings.TrimSpace(level), existing)...)
		}
		if !c.Replace {
			path = append(path, existing...)
		}
		put(d, &aspect.BrowsePath{Path: path}, nil)
		return nil
	}
}

// levelVariable stands for levels of the existing path by their entity type: $dataPlatformInstance[0], or [*] for all.
var levelVariable = regexp.MustCompile(`^\$([a-zA-Z]+)\[(\d+|\*)\]$`)

func expandLevel(level string, existing []aspect.BrowseEntry) []aspect.BrowseEntry {
	variable := levelVariable.FindStringSubmatch(level)
	switch {
	case level == "":
		return nil
	case strings.HasPrefix(level, "urn:"):
		return []aspect.BrowseEntry{{ID: level, URN: level}}
	case variable == nil:
		return []aspect.BrowseEntry{{ID: level}}
	}
	levels := slices.DeleteFunc(slices.Clone(existing), func(e aspect.BrowseEntry) bool {
		return !strings.HasPrefix(e.URN, "urn:li:"+variable[1]+":")
	})
	if variable[2] == "*" {
		return levels
	}
	if i, err := strconv.Atoi(variable[2]); err == nil && i < len(levels) {
		return levels[i : i+1]
	}
	return nil
}
