package archive

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func FuzzOpen(f *testing.F) {
	// Damage to a plain archive gets past the checks that would stop it in an encrypted one.
	var plain bytes.Buffer
	w := zip.NewWriter(&plain)
	must(must(w.Create(ManifestName)).Write([]byte(`{"run_id":"r","format_version":"1.0","checksums":{"a":"00"}}`)))
	must(must(w.CreateHeader(&zip.FileHeader{Name: "a"})).Write([]byte("member")))
	f.Add(must(&plain, w.Close()).Bytes())
	f.Add(must(os.ReadFile("../../../testdata/datahub-recording-v1.zip")))
	name := filepath.Join(f.TempDir(), "r.zip")
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := Open(must(name, os.WriteFile(name, data, 0o600)), password)
		if err != nil {
			return
		}
		defer r.Close()
		verified := r.Verify() == nil
		for member := range r.Manifest.Checksums {
			if _, err := r.Read(member); err != nil && verified {
				t.Errorf("verified, yet %v", err)
			}
		}
	})
}
