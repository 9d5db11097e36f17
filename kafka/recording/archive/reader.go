package archive

import (
	"archive/zip"
	"bufio"
	"bytes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/ulikunitz/xz/lzma"

	"topiclens/model"
	"topiclens/model/disk"
)

// The most that one member, and all together, may inflate to.
const (
	MaxMemberBytes = 1 << 30
	MaxTotalBytes  = 64 << 30
)

var (
	// ErrPassword marks a password that does not open the archive.
	ErrPassword = errors.New("wrong password")
	// ErrChecksum marks a member that is not what the manifest says.
	ErrChecksum = errors.New("bad checksum")
)

// Reader is an open archive. It is safe for concurrent use.
type Reader struct {
	Manifest Manifest

	file     *os.File
	password model.Secret
	members  map[string]*zip.File
}

// Open checks the password and reads the manifest.
func Open(path string, password model.Secret) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%w; check the name", disk.Cause(err))
	}
	r := &Reader{file: file, password: password, members: map[string]*zip.File{}}
	if err = r.list(); err == nil {
		err = r.readManifest()
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close releases the file.
func (r *Reader) Close() { _ = r.file.Close() }

func (r *Reader) list() error {
	info, err := r.file.Stat()
	if err != nil {
		return err
	}
	directory, err := zip.NewReader(r.file, info.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // Extract names such a member
		start := make([]byte, 2)
		if _, _ = r.file.ReadAt(start, 0); string(start) == "PK" {
			return errors.New("the file is cut off; copy it again")
		}
		return errors.New("it is not a zip archive; give the file that --record wrote")
	}
	var total uint64
	for _, f := range directory.File {
		if f.UncompressedSize64 > MaxMemberBytes {
			return fmt.Errorf("%s inflates past the limit of %d GiB for a member; record fewer topics", f.Name, MaxMemberBytes>>30)
		}
		if total += f.UncompressedSize64; total > MaxTotalBytes {
			return fmt.Errorf("it inflates past the limit of %d GiB; record fewer topics", MaxTotalBytes>>30)
		}
		if !strings.HasSuffix(f.Name, "/") {
			r.members[f.Name] = f
		}
	}
	return nil
}

func (r *Reader) readManifest() error {
	if r.members[ManifestName] == nil {
		return errors.New("it has no manifest.json, so it is not a recording; give the file that --record wrote")
	}
	text, err := r.Read(ManifestName)
	if err != nil {
		return err
	}
	if json.Unmarshal(text, &r.Manifest) != nil || r.Manifest.RunID == "" {
		return errors.New("its manifest.json is not that of a recording; give the file that --record wrote")
	}
	if version := r.Manifest.FormatVersion; version != "" && !strings.HasPrefix(version, "1.") {
		return fmt.Errorf("its format is version %s; use a newer topiclens", version)
	}
	return nil
}

// Names lists the members, sorted.
func (r *Reader) Names() []string { return slices.Sorted(maps.Keys(r.members)) }

// Read returns a member whose checksum, if the manifest has one, is right.
func (r *Reader) Read(name string) ([]byte, error) {
	var data bytes.Buffer
	err := r.copy(&data, name)
	return data.Bytes(), err
}

// Verify reads every member that the manifest lists, and returns the first fault.
func (r *Reader) Verify() error {
	for _, name := range slices.Sorted(maps.Keys(r.Manifest.Checksums)) {
		if err := r.copy(io.Discard, name); err != nil {
			return err
		}
	}
	return nil
}

// copy has written the whole member when it fails with ErrChecksum.
func (r *Reader) copy(to io.Writer, name string) error {
	f := r.members[name]
	if f == nil {
		return missing(name)
	}
	from, err := r.open(f)
	if err != nil {
		return err
	}
	sum, size := sha256.New(), int64(f.UncompressedSize64)
	if _, err := io.CopyN(io.MultiWriter(to, sum), from, size); err != nil {
		if _, local := errors.AsType[*os.PathError](err); local {
			return err
		}
		return damaged(name)
	}
	if more, _ := io.CopyN(io.Discard, from, 1); more > 0 {
		return fmt.Errorf("%s inflates past the %d bytes that it declares; record again", name, size)
	}
	if want, listed := r.Manifest.Checksums[name]; listed && !strings.EqualFold(want, hex.EncodeToString(sum.Sum(nil))) {
		return fmt.Errorf("%w: %s was changed after it was recorded; get the original", ErrChecksum, name)
	}
	return nil
}

func missing(name string) error {
	return fmt.Errorf("%s is missing from the archive; get the original", name)
}

func damaged(name string) error { return fmt.Errorf("%s is damaged; copy the archive again", name) }

func (r *Reader) open(f *zip.File) (io.Reader, error) {
	strength, method, ok := parseExtra(f.Extra)
	if !ok || f.Method != methodAES {
		return nil, fmt.Errorf("%s is not encrypted with AES, as a recording's members are; give the file that --record wrote", f.Name)
	}
	plain, err := r.decrypt(f, saltSize(strength))
	if err != nil {
		return nil, err
	}
	switch method {
	case zip.Store:
		return plain, nil
	case zip.Deflate:
		return flate.NewReader(plain), nil
	case methodLZMA:
		return openLZMA(f, plain)
	default:
		return nil, fmt.Errorf("%s is compressed with method %d; pack it with Deflate or LZMA", f.Name, method)
	}
}

// decrypt reads the member twice, so that no decompressor sees a byte that is not authentic.
func (r *Reader) decrypt(f *zip.File, saltSize int) (io.Reader, error) {
	start, err := f.DataOffset()
	head, mac := make([]byte, saltSize+checkSize), make([]byte, macSize)
	size := int64(f.CompressedSize64) - int64(len(head)+macSize)
	if err == nil && size >= 0 {
		_, err = r.file.ReadAt(head, start)
	}
	if err != nil || size < 0 {
		return nil, damaged(f.Name)
	}
	keys, err := derive(r.password, head[:saltSize])
	if err != nil {
		return nil, err
	}
	if !hmac.Equal(keys.check, head[saltSize:]) {
		if f.Name != ManifestName { // the password has opened that one
			return nil, damaged(f.Name)
		}
		return nil, fmt.Errorf("%w; give the one that it was recorded with", ErrPassword)
	}
	start += int64(len(head))
	if _, err = io.Copy(keys.mac, io.NewSectionReader(r.file, start, size)); err == nil {
		_, err = r.file.ReadAt(mac, start+size)
	}
	if err != nil || !hmac.Equal(mac, keys.mac.Sum(nil)[:macSize]) {
		return nil, damaged(f.Name)
	}
	return bufio.NewReaderSize(cipher.StreamReader{S: keys.stream, R: io.NewSectionReader(r.file, start, size)}, 64<<10), nil
}

// openLZMA turns zip's header (version, length, properties, dictionary size) into that of an .lzma file.
func openLZMA(f *zip.File, from io.Reader) (io.Reader, error) {
	const flagEndMarker = 2
	var head [9]byte
	if _, err := io.ReadFull(from, head[:]); err != nil {
		return nil, damaged(f.Name)
	}
	// The dictionary is allocated at once, and need not be larger than the member.
	dictionary := max(lzma.MinDictCap, min(binary.LittleEndian.Uint32(head[5:]), uint32(f.UncompressedSize64)))
	size := f.UncompressedSize64
	if f.Flags&flagEndMarker != 0 {
		size = 1<<64 - 1
	}
	header := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32([]byte{head[4]}, dictionary), size)
	reader, err := lzma.NewReader(io.MultiReader(bytes.NewReader(header), from))
	if err != nil {
		return nil, damaged(f.Name)
	}
	return reader, nil
}
