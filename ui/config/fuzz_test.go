package config

import (
	"os"
	"testing"
)

func FuzzFile(f *testing.F) {
	sample, err := os.ReadFile("../../testdata/config-v1.yml")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(sample)
	file := File{Path: "config.yml", Env: func(string) (string, bool) { return "set", true }}
	f.Fuzz(func(t *testing.T, data []byte) {
		clusters, _ := file.parse(data)
		named := map[string]bool{}
		for _, c := range clusters {
			if named[c.Name] {
				t.Errorf("two clusters are named %q", c.Name)
			}
			named[c.Name] = true
		}
	})
}
