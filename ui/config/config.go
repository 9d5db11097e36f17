// Package config keeps the user's named clusters in one YAML file. Saving
// leaves everything else in the file as the user wrote it, comments included.
//
// A missing file is an empty one. A mistake in one cluster's entry is in that
// cluster's Err, and leaves the others usable. A file that does not parse is never overwritten.
package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/model/disk"
	"topiclens/model/recipe/document"
)

// Version is the version of the file's format.
const Version = 1

// File is the config file. It need not exist.
type File struct {
	Path string
	// Env gives the values of ${VARIABLES}.
	Env func(string) (string, bool)
}

// List returns the clusters, in the order of the file. Those with a mistake in their entry have an Err.
func (f File) List() ([]Cluster, error) {
	data, err := f.read()
	if err != nil || isBlank(data) {
		return nil, err
	}
	return f.parse(data)
}

// Find returns the cluster of that name. It fails if there is none, or if its entry has a mistake.
func (f File) Find(name string) (Cluster, error) {
	clusters, err := f.List()
	if err != nil {
		return Cluster{}, err
	}
	if len(clusters) == 0 {
		return Cluster{}, diag.Errorf(diag.NotFound, "no cluster %s, and none is saved", name).
			WithHint("add one with `topiclens clusters add NAME -b HOST:PORT`")
	}

	var names []string
	for _, cluster := range clusters {
		if cluster.Name == name {
			return cluster, cluster.Err
		}
		names = append(names, cluster.Name)
	}
	return Cluster{}, diag.Errorf(diag.NotFound, "no cluster %s in %s", name, f.Path).
		WithHintf("it has %s", strings.Join(names, ", "))
}

// read returns the content of the file, or nil if it is missing.
func (f File) read() ([]byte, error) {
	data, err := disk.Read(f.Path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return data, err
}

// isBlank reports whether a file holds nothing but comments.
func isBlank(data []byte) bool {
	content := strings.NewReplacer("\ufeff", "", "\r", "\n").Replace(string(data))
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		if line != "" && line != "---" && !strings.HasPrefix(line, "#") {
			return false
		}
	}
	return true
}

// topLevel lists the keys that the file may have. Decoding into it reports any other.
type topLevel struct {
	Version  int            `key:"version"`
	Zone     string         `key:"zone"`
	Clusters *document.Node `key:"clusters"`
}

func (f File) parse(data []byte) ([]Cluster, error) {
	reader := document.NewReader(f.Env)
	root := reader.ReadYAML(f.Path, data)
	if root == nil {
		return nil, reader.Err()
	}
	version := root.Get("version")
	if version.Text() != "" && version.Text() != strconv.Itoa(Version) {
		return nil, version.ErrorWithHint(fmt.Sprintf("this topiclens reads version %d", Version), "upgrade it")
	}
	reader.Decode(root, &topLevel{})

	var clusters []Cluster
	for _, entry := range reader.Members(root.Get("clusters")) {
		clusters = append(clusters, f.parseCluster(entry))
	}
	return clusters, reader.Err()
}

// parseCluster reads one entry with a reader of its own, so that its mistakes do not fail the others.
func (f File) parseCluster(entry *document.Node) Cluster {
	reader := document.NewReader(f.Env)
	cluster := Cluster{Name: entry.Key()}
	reader.Expand(entry)
	reader.Decode(entry, &cluster)
	if _, err := model.ParseByteRate(cluster.MaxRate); err != nil && cluster.MaxRate != "" {
		reader.Fail(entry.Get("max_rate"), err)
	}

	cluster.Recipe = f.resolvePath(cluster.Recipe)
	cluster.Properties = f.resolvePath(cluster.Properties)
	cluster.Sink = f.resolvePath(cluster.Sink)
	for _, topic := range cluster.Topics {
		f.resolvePaths(topic.Value.Schema)
		f.resolvePaths(topic.Value.KeySchema)
	}
	cluster.Err = reader.Err()
	return cluster
}

func (f File) resolvePaths(names []string) {
	for i, name := range names {
		names[i] = f.resolvePath(name)
	}
}

// resolvePath expands ~/ to the home folder, and takes a relative path as relative to the config file.
// It leaves a URL as it is.
func (f File) resolvePath(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(home(f.Env), rest)
	}
	if name == "" || filepath.IsAbs(name) || strings.Contains(name, "://") {
		return name
	}
	return filepath.Join(filepath.Dir(f.Path), name)
}
