package archive

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/flate"

	"topiclens/model"
	"topiclens/model/disk"
)

// Writer makes an archive beside its target, and renames it when it is whole.
// After a failure it takes nothing more, and Close reports that. One goroutine uses it at a time.
type Writer struct {
	path      string
	password  model.Secret
	modified  time.Time
	file      *disk.Draft
	zip       *zip.Writer
	deflater  *flate.Writer
	sealed    bytes.Buffer
	checksums map[string]string
	err       error
}

// Create starts an archive that only its owner can read, and the folders above it.
func Create(path string, password model.Secret, now time.Time) (*Writer, error) {
	w := &Writer{path: path, password: password, modified: now, checksums: map[string]string{}}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("cannot write the recording to %s: it is not a plain file; give a file name", path)
	}
	err := os.MkdirAll(filepath.Dir(path), 0o750)
	if err == nil {
		w.file, err = disk.Create(path, disk.Private)
	}
	if err != nil {
		return nil, w.explain(err)
	}
	w.zip = zip.NewWriter(w.file)
	w.deflater, _ = flate.NewWriter(nil, flate.BestSpeed) // only a wrong level fails
	return w, nil
}

// Add writes a member.
func (w *Writer) Add(name string, data []byte) {
	if name != ManifestName && name != RecipeName {
		w.checksums[name] = fmt.Sprintf("%x", sha256.Sum256(data))
	}
	if w.err == nil {
		w.err = w.add(name, data)
	}
}

func (w *Writer) add(name string, data []byte) error {
	salt := make([]byte, saltSize(strength256))
	_, _ = rand.Read(salt) // it never fails
	keys, err := derive(w.password, salt)
	if err != nil {
		return err
	}
	w.sealed.Reset()
	w.sealed.Write(append(salt, keys.check...))
	w.deflater.Reset(&w.sealed)
	if _, err = w.deflater.Write(data); cmp.Or(err, w.deflater.Close()) != nil {
		return errors.New("cannot compress " + name)
	}
	body := w.sealed.Bytes()[len(salt)+checkSize:]
	keys.stream.XORKeyStream(body, body)
	keys.mac.Write(body)
	w.sealed.Write(keys.mac.Sum(nil)[:macSize])

	const needsAES = 51 // version 5.1 of the zip format
	header := &zip.FileHeader{
		Name: name, Method: methodAES, Flags: flagEncrypted, Extra: aesExtra(zip.Deflate), CreatorVersion: needsAES, ReaderVersion: needsAES,
		CompressedSize64: uint64(w.sealed.Len()), UncompressedSize64: uint64(len(data)),
	}
	header.SetMode(0o600)
	header.SetModTime(w.modified) //nolint:staticcheck // CreateRaw does not read Modified
	member, err := w.zip.CreateRaw(header)
	if err == nil {
		_, err = w.sealed.WriteTo(member)
	}
	return err
}

// Close adds the manifest, with the format's version and the checksums, and puts the archive in its place.
func (w *Writer) Close(manifest Manifest) error {
	defer w.file.Discard()
	manifest.FormatVersion, manifest.Checksums = formatVersion, w.checksums
	text, err := json.MarshalIndent(manifest, "", "  ")
	w.Add(ManifestName, text)
	if err = cmp.Or(err, w.err, w.zip.Close()); err == nil {
		err = w.file.Commit()
	}
	if err != nil {
		return w.explain(err)
	}
	return nil
}

func (w *Writer) explain(err error) error {
	return fmt.Errorf("cannot write the recording to %s: %w; choose a folder that has room and that you may write to", w.path, disk.Cause(err))
}
