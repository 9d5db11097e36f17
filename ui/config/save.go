package config

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"topiclens/model/diag"
	"topiclens/model/disk"
)

const editByHand = "edit it by hand"

// maxNameLength is not part of namePattern, since repeating those classes so often slows every start of the program.
const maxNameLength = 40

var namePattern = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]*$`)

// CheckName returns an error if a new cluster cannot have that name.
func (f File) CheckName(name string) error {
	clusters, err := f.List()
	if err != nil {
		return err
	}
	isTaken := slices.ContainsFunc(clusters, func(cluster Cluster) bool { return cluster.Name == name })
	switch {
	case name == Demo:
		return diag.New(diag.Invalid, "demo is the built-in cluster").WithHint("choose another name")
	case !namePattern.MatchString(name) || utf8.RuneCountInString(name) > maxNameLength:
		return diag.New(diag.Invalid, "a cluster's name is up to 40 letters, digits, dots, dashes and underscores")
	case isTaken:
		return diag.Errorf(diag.Invalid, "cluster %s exists", name).WithHint("choose another name, or remove it first")
	default:
		return nil
	}
}

// Add saves a new cluster. Its values are written as given, so a ${VARIABLE} stays one.
func (f File) Add(cluster Cluster) error {
	if err := f.CheckName(cluster.Name); err != nil {
		return err
	}
	return f.edit(func(root *yaml.Node) error {
		appendMember(clustersIn(root), cluster.Name, clusterNode(cluster))
		return nil
	})
}

// Remove deletes a cluster from the file.
func (f File) Remove(name string) error {
	return f.edit(func(root *yaml.Node) error {
		clusters := clustersIn(root)
		i := indexOfKey(clusters, name)
		if i < 0 {
			return diag.Errorf(diag.NotFound, "no cluster %s in %s", name, f.Path).
				WithHint("`topiclens clusters` lists them")
		}
		// A file may have a name twice. If only one entry went, the other would take its place.
		for i >= 0 {
			clusters.Content = slices.Delete(clusters.Content, i, i+2)
			i = indexOfKey(clusters, name)
		}
		return nil
	})
}

// Expand returns a cluster as it would be read back after [File.Add], with its variables and paths resolved.
func (f File) Expand(cluster Cluster) (Cluster, error) {
	data, err := yaml.Marshal(map[string]map[string]*yaml.Node{"clusters": {cluster.Name: clusterNode(cluster)}})
	if err != nil {
		return Cluster{}, err
	}
	clusters, err := f.parse(data)
	if err != nil {
		return Cluster{}, err
	}
	return clusters[0], clusters[0].Err
}

// edit lets change modify the mapping at the top of the file, and writes it with all else as it was.
func (f File) edit(change func(root *yaml.Node) error) error {
	// A file that cannot be read back must not be overwritten.
	if _, err := f.List(); err != nil {
		return err
	}
	data, err := f.read()
	if err != nil {
		return err
	}

	// The YAML library misplaces comments that end in CRLF, and drops those of a file with no key.
	usesCRLF := bytes.Contains(data, []byte("\r\n"))
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	if isBlank(data) {
		data = fmt.Appendf(data, "\nversion: %d\n", Version)
	}

	var tree yaml.Node
	if err := yaml.Unmarshal(data, &tree); err != nil {
		return diag.Errorf(diag.Invalid, "cannot change %s: %w", f.Path, err).WithHint(editByHand)
	}
	if err := change(tree.Content[0]); err != nil {
		return err
	}
	data, err = encode(&tree)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", f.Path, err)
	}

	// A removed entry may have held an anchor that another entry refers to.
	if _, err := f.parse(data); err != nil {
		return diag.Errorf(diag.Invalid, "cannot change %s, since another entry depends on this one", f.Path).
			WithHint(editByHand)
	}
	if usesCRLF {
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	return f.write(data)
}

// write replaces the file with one that only the user can read, because it may hold passwords.
func (f File) write(data []byte) error {
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o700); err != nil {
		return fmt.Errorf("cannot write %s: %w", f.Path, err)
	}
	return disk.Write(f.Path, data, disk.Private)
}

// clustersIn returns the mapping of clusters. It adds that mapping and the version if they are missing.
func clustersIn(root *yaml.Node) *yaml.Node {
	if indexOfKey(root, "version") < 0 {
		version := &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.Itoa(Version)}
		root.Content = slices.Insert(root.Content, 0, stringNode("version"), version)
	}
	if indexOfKey(root, "clusters") < 0 {
		appendMember(root, "clusters", &yaml.Node{})
	}

	i := indexOfKey(root, "clusters")
	key := root.Content[i]
	clusters := root.Content[i+1]
	// A null or {} is replaced by a block mapping. Its comment moves to the key, so that it stays on that line.
	if len(clusters.Content) == 0 {
		key.LineComment = cmp.Or(key.LineComment, clusters.LineComment)
		*clusters = yaml.Node{Kind: yaml.MappingNode}
	}
	return clusters
}

// clusterNode returns a cluster's entry, without the fields that are empty.
func clusterNode(cluster Cluster) *yaml.Node {
	entry := &yaml.Node{Kind: yaml.MappingNode}
	add := func(key, value string) {
		if value != "" {
			appendMember(entry, key, stringNode(value))
		}
	}
	add("recipe", cluster.Recipe)
	add("properties_file", cluster.Properties)
	add("bootstrap", cluster.Bootstrap)
	add("registry", cluster.Registry)
	add("max_rate", cluster.MaxRate)
	add("sink", cluster.Sink)
	add("sink_token", cluster.SinkToken.Reveal())
	add("colour", cluster.Colour)

	if len(cluster.Settings) > 0 {
		settings := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range slices.Sorted(maps.Keys(cluster.Settings)) {
			value := stringNode(cluster.Settings[key].Reveal())
			value.Style = yaml.SingleQuotedStyle // A password such as "no" must stay text.
			appendMember(settings, key, value)
		}
		appendMember(entry, "properties", settings)
	}
	return entry
}

func stringNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// appendMember adds a key and its value to a mapping, whose content alternates between keys and values.
func appendMember(mapping *yaml.Node, key string, value *yaml.Node) {
	mapping.Content = append(mapping.Content, stringNode(key), value)
}

// indexOfKey returns the index of a key in a mapping's content, or -1. The value follows it.
func indexOfKey(mapping *yaml.Node, key string) int {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}

func encode(tree *yaml.Node) ([]byte, error) {
	untagMerges(tree)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(tree); err != nil {
		return nil, err
	}
	if err := encoder.Close(); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// untagMerges keeps the YAML library from writing "<<" back as "!!merge <<".
func untagMerges(node *yaml.Node) {
	if node.Tag == "!!merge" {
		node.Tag = ""
	}
	for _, child := range node.Content {
		untagMerges(child)
	}
}
