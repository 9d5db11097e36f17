package archive

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"topiclens/model"
)

const password = "correct horse battery staple"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// pack makes an archive of what fill adds.
func pack(dir string, fill func(*Writer)) string {
	path := filepath.Join(dir, "a.zip")
	w := must(Create(path, password, time.Unix(1e9, 0)))
	fill(w)
	must(0, w.Close(Manifest{Heading: Heading{RunID: "run"}}))
	return path
}

func TestMembersComeBackAsTheyWentIn(t *testing.T) {
	// Random bytes do not shrink, so these sizes fall around those of a block and of the cipher's pad.
	data, sizes := make([]byte, 200_000), []int{0, 1, 16, 17, 1015, 1024, 1025, 200_000}
	must(rand.NewChaCha8([32]byte{}).Read(data))
	r := must(Open(pack(t.TempDir(), func(w *Writer) {
		for _, size := range sizes {
			w.Add(strconv.Itoa(size), data[:size])
		}
	}), password))
	defer r.Close()
	for _, size := range sizes {
		if !bytes.Equal(must(r.Read(strconv.Itoa(size))), data[:size]) {
			t.Errorf("a member of %d bytes changed", size)
		}
	}
}

func TestNothingIsReadableOnDiskWhileWriting(t *testing.T) {
	dir := t.TempDir()
	pack(dir, func(w *Writer) {
		w.Add("kafka/1", []byte("4111 1111 1111 1111"))
		must(0, w.zip.Flush())
		for _, file := range must(os.ReadDir(dir)) {
			data, info := must(os.ReadFile(filepath.Join(dir, file.Name()))), must(file.Info())
			if len(data) == 0 || bytes.Contains(data, []byte("4111")) || info.Mode().Perm() != 0o600 {
				t.Errorf("%s, %v: %q", file.Name(), info.Mode(), data)
			}
		}
	})
	if files := must(os.ReadDir(dir)); len(files) != 1 {
		t.Errorf("left behind: %v", files)
	}
}

// DataHub's command line made the fixture, with LZMA.
func TestDataHubsArchiveIsRead(t *testing.T) {
	r := must(Open("../../../testdata/datahub-recording-v1.zip", password))
	defer r.Close()
	must(0, r.Verify())
	if names := strings.Join(r.Names(), " "); names != "db/queries.jsonl http/cassette.yaml manifest.json recipe.yaml" {
		t.Error(names)
	}
	if info := r.Manifest.Info(); !info.HasHTTP || !info.HasQueries || *info.SourceType != "kafka" || info.Topiclens != nil {
		t.Errorf("%+v", info)
	}
	if cassette := must(r.Read("http/cassette.yaml")); !bytes.HasPrefix(cassette, []byte("interactions:")) {
		t.Errorf("%s", cassette)
	}
}

func TestEachKindOfDamageHasItsOwnMessage(t *testing.T) {
	const member = "kafka/1"
	// declare changes the size that the directory gives for the first member.
	declare := func(size uint32) func([]byte) []byte {
		return func(data []byte) []byte {
			binary.LittleEndian.PutUint32(data[bytes.Index(data, []byte("PK\x01\x02"))+24:], size)
			return data
		}
	}
	plain := func(name string) func([]byte) []byte {
		return func([]byte) []byte {
			var out bytes.Buffer
			w := zip.NewWriter(&out)
			must(io.WriteString(must(w.Create(name)), `{"run_id": "x"}`))
			must(0, w.Close())
			return out.Bytes()
		}
	}
	for says, c := range map[string]struct {
		fill     func(*Writer)
		change   func([]byte) []byte
		password model.Secret
	}{
		"wrong password":                   {password: "x"},
		"the file is cut off":              {change: func(data []byte) []byte { return data[:len(data)/2] }},
		"it is not a zip archive":          {change: func([]byte) []byte { return nil }},
		"kafka/1 is damaged":               {change: func(data []byte) []byte { data[70]++; return data }},
		"past the limit of 1 GiB":          {change: declare(MaxMemberBytes + 1)},
		"past the 5 bytes that it declare": {change: declare(5)},
		"it has no manifest.json":          {change: plain("a.txt")},
		"is not encrypted with AES":        {change: plain(ManifestName)},
		"bad checksum: kafka/1":            {fill: func(w *Writer) { w.checksums[member] = "00" }},
		"kafka/2 is missing":               {fill: func(w *Writer) { w.checksums["kafka/2"] = "00" }},
	} {
		path := pack(t.TempDir(), func(w *Writer) {
			if w.Add(member, bytes.Repeat([]byte("record"), 100)); c.fill != nil {
				c.fill(w)
			}
		})
		if c.change != nil {
			must(0, os.WriteFile(path, c.change(must(os.ReadFile(path))), 0o600))
		}
		r, err := Open(path, password+c.password)
		if err == nil {
			err = r.Verify()
			r.Close()
		}
		if err == nil || !strings.Contains(err.Error(), says) || !strings.Contains(err.Error(), "; ") {
			t.Errorf("want %q, got %v", says, err)
		}
	}
}

func TestExtractStaysInItsFolder(t *testing.T) {
	for _, name := range []string{"../outside", "a/../../outside", `..\outside`, "ABSOLUTE/outside", "link/outside"} {
		dir := t.TempDir()
		into := filepath.Join(dir, "into")
		must(0, os.Mkdir(into, 0o700))
		must(0, os.Symlink(dir, filepath.Join(into, "link")))
		r := must(Open(pack(t.TempDir(), func(w *Writer) { w.Add(strings.Replace(name, "ABSOLUTE", dir, 1), []byte("x")) }), password))
		_, err := r.Extract(t.Context(), into)
		if r.Close(); err == nil || len(must(os.ReadDir(dir))) != 1 || len(must(os.ReadDir(into))) != 1 {
			t.Errorf("%s was extracted: %v", name, err)
		} else if name != "link/outside" && !strings.Contains(err.Error(), "points outside the folder") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestExtractWritesAMemberWithABadChecksumAndSaysSo(t *testing.T) {
	dir := t.TempDir()
	r := must(Open(pack(dir, func(w *Writer) { w.Add("http/1", []byte("x")); w.checksums["http/1"] = "00" }), password))
	defer r.Close()
	mismatches := must(r.Extract(t.Context(), dir))
	if len(mismatches) != 1 || !errors.Is(mismatches[0], ErrChecksum) || string(must(os.ReadFile(filepath.Join(dir, "http/1")))) != "x" {
		t.Error(mismatches)
	}
}
