// Package config keeps the user's named clusters in one YAML file. Saving
// leaves everything else in the file as the user wrote it, comments included.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"topiclens/model"
	"topiclens/model/disk"
	"topiclens/model/recipe"
	"topiclens/model/recipe/document"
)

// Version is that of the file's format.
const Version = 1

// Demo is the name of the built-in cluster.
const Demo = "demo"

// Colours are what a cluster's name can be shown in.
var Colours = []string{"red", "green", "yellow", "blue", "magenta", "cyan"}

// Cluster says how to reach a cluster and where its exports go. Later fields
// overlay earlier ones: the recipe, then the properties file, then the rest.
type Cluster struct {
	Name       string
	Recipe     string            `key:"recipe"`
	Properties string            `key:"properties_file"`
	Bootstrap  string            `key:"bootstrap"`
	Registry   string            `key:"registry"`
	Settings   recipe.Properties `key:"properties"`
	// Sink is a file or a DataHub URL.
	Sink      string       `key:"sink"`
	SinkToken model.Secret `key:"sink_token"`
	Colour    string       `key:"colour" oneof:"red green yellow blue magenta cyan"`
	// Err is why the entry cannot be used, such as a variable that is not set.
	Err error
}

// File is the config file. It need not exist.
type File struct {
	Path string
	// Env gives the values of ${VARIABLES}.
	Env func(string) (string, bool)
}

// List reads the clusters, in the order of the file. A faulty entry costs no other.
func (f File) List() ([]Cluster, error) {
	data, err := f.read()
	if err != nil || blank(data) {
		return nil, err
	}
	return f.parse(data)
}

func (f File) parse(data []byte) ([]Cluster, error) {
	r := document.NewReader(f.Env)
	root := r.ReadYAML(f.Path, data)
	if root == nil {
		return nil, r.Err()
	}
	if version := root.Get("version").Text(); version != "" && version != fmt.Sprint(Version) {
		return nil, root.Get("version").Errorf("this topiclens reads version %d; upgrade it", Version)
	}
	r.Decode(root, &struct {
		Version  int            `key:"version"`
		Clusters *document.Node `key:"clusters"`
	}{})
	var clusters []Cluster
	for _, node := range r.Members(root.Get("clusters")) {
		own, cluster := document.NewReader(f.Env), Cluster{Name: node.Key()}
		own.Expand(node)
		own.Decode(node, &cluster)
		cluster.Recipe, cluster.Properties, cluster.Sink = f.resolve(cluster.Recipe), f.resolve(cluster.Properties), f.resolve(cluster.Sink)
		cluster.Err = own.Err()
		clusters = append(clusters, cluster)
	}
	return clusters, r.Err()
}

// read returns nil for a file that is missing.
func (f File) read() ([]byte, error) {
	data, err := disk.Read(f.Path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	}
	return data, err
}

// blank reports whether a file holds nothing but comments.
func blank(data []byte) bool {
	for line := range strings.Lines(strings.NewReplacer("\ufeff", "", "\r", "\n").Replace(string(data))) {
		if line = strings.TrimSpace(line); line != "" && line != "---" && line[0] != '#' {
			return false
		}
	}
	return true
}

// resolve finds a file that the config names: from the home folder, or beside the config.
func (f File) resolve(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(home(f.Env), rest)
	}
	if name == "" || filepath.IsAbs(name) || strings.Contains(name, "://") {
		return name
	}
	return filepath.Join(filepath.Dir(f.Path), name)
}

// Find returns a cluster that can be used.
func (f File) Find(name string) (Cluster, error) {
	clusters, err := f.List()
	if err != nil {
		return Cluster{}, err
	}
	if i := slices.IndexFunc(clusters, func(c Cluster) bool { return c.Name == name }); i >= 0 {
		return clusters[i], clusters[i].Err
	}
	var names []string
	for _, cluster := range clusters {
		names = append(names, cluster.Name)
	}
	if len(names) == 0 {
		return Cluster{}, fmt.Errorf("no cluster %s, and none is saved; add one with `topiclens clusters add NAME -b HOST:PORT`", name)
	}
	return Cluster{}, fmt.Errorf("no cluster %s in %s; it has %s", name, f.Path, strings.Join(names, ", "))
}

// Places returns where the config file and the state store belong.
func Places(env func(string) (string, bool)) (configFile, stateFile string) {
	get := func(name string) string {
		value, _ := env(name)
		return value
	}
	configDir := cmp.Or(get("XDG_CONFIG_HOME"), get("APPDATA"), filepath.Join(home(env), ".config"))
	stateDir := cmp.Or(get("XDG_STATE_HOME"), get("LOCALAPPDATA"), filepath.Join(home(env), ".local", "state"))
	return filepath.Join(configDir, "topiclens", "config.yml"), filepath.Join(stateDir, "topiclens", "state.db")
}

func home(env func(string) (string, bool)) string {
	unix, _ := env("HOME")
	windows, _ := env("USERPROFILE")
	return cmp.Or(unix, windows, os.DevNull) // with no home there is nothing to read and nowhere to write
}

// Status is what trying a cluster shows of it.
type Status struct {
	Bootstrap, Security string
}
