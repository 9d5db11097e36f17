package payload

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// compression is a format that starts with a signature. One value that inflates is therefore proof of it.
type compression struct {
	name       string
	signatures []string
	// inflate fails with errTooLarge if the result would have more than limit bytes.
	inflate func(data []byte, limit int) ([]byte, error)
}

// xerialSignature starts what Java's SnappyOutputStream writes.
const xerialSignature = "\x82SNAPPY\x00"

var compressions = []compression{
	{name: "gzip", signatures: []string{"\x1f\x8b\x08"}, inflate: inflateGzip},
	{name: "zlib", signatures: []string{"\x78\x01", "\x78\x5e", "\x78\x9c", "\x78\xda"}, inflate: inflateZlib},
	{name: "zstd", signatures: []string{"\x28\xb5\x2f\xfd"}, inflate: inflateZstd},
	{name: "lz4", signatures: []string{"\x04\x22\x4d\x18"}, inflate: inflateLZ4},
	{name: "snappy", signatures: []string{"\xff\x06\x00\x00sNaPpY"}, inflate: inflateSnappyStream},
	{name: "snappy", signatures: []string{xerialSignature}, inflate: inflateXerial},
	{name: "bzip2", signatures: bzip2Signatures(), inflate: inflateBzip2},
}

// bzip2Signatures returns one for each block size. They include
// the mark of the first block, since an id can start with "BZh9".
func bzip2Signatures() []string {
	var signatures []string
	for _, blockSize := range "123456789" {
		signatures = append(signatures, "BZh"+string(blockSize)+"1AY&SY")
	}
	return signatures
}

// snappyBlockEncoding is Snappy without a frame. It has no signature, so what it holds must be in another encoding.
var snappyBlockEncoding = &Encoding{
	Name:       "snappy",
	Fits:       isCommon,
	NeedsInner: true,

	starts:  startsWithSnappyLiteral,
	inflate: inflateBareSnappy,
}

var errCorrupt = errors.New("compressed data that is cut off or corrupt")

// isCompressed reports whether data starts with the signature of a compression.
func isCompressed(data []byte) bool {
	for i := range compressions {
		if compressions[i].starts(data) {
			return true
		}
	}
	return false
}

func (c *compression) starts(data []byte) bool {
	for _, signature := range c.signatures {
		// The first byte rules out nearly all data, and is quicker to compare.
		if len(data) > 0 && data[0] == signature[0] && bytes.HasPrefix(data, []byte(signature)) {
			return true
		}
	}
	return false
}

func (c *compression) encoding() *Encoding {
	inflate := func(data []byte, limit int) ([]byte, error) {
		inflated, err := c.inflate(data, limit)
		switch {
		case err == nil, errors.Is(err, errTooLarge):
			return inflated, err
		case c.name == "zlib" && (len(inflated) == 0 || !isPrintable(inflated)):
			// Random bytes have its short signature now and then.
			return inflated, ErrMismatch
		default:
			return inflated, errCorrupt
		}
	}
	return &Encoding{Name: c.name, starts: c.starts, inflate: inflate, Fits: AlwaysFits}
}

// readLimited returns all that a reader gives. With an error, it returns what came before it.
func readLimited(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(data) > limit {
		return nil, errTooLarge
	}
	return data, err
}

// The readers are pooled because each holds a window that is far larger than most values.
var (
	gzipReaders   = sync.Pool{New: func() any { return new(gzip.Reader) }}
	zlibReaders   sync.Pool
	lz4Readers    = sync.Pool{New: func() any { return lz4.NewReader(nil) }}
	snappyReaders = sync.Pool{New: func() any { return snappy.NewReader(nil) }}
	zstdReaders   = sync.Pool{New: func() any {
		// With a concurrency of 1 it starts no goroutine, and so need not be closed. The options are valid.
		r, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(MaxInflated))
		return r
	}}
)

func inflateGzip(data []byte, limit int) ([]byte, error) {
	r := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(r)
	if err := r.Reset(bytes.NewReader(data)); err != nil {
		return nil, err
	}
	return readLimited(r, limit)
}

func inflateZlib(data []byte, limit int) ([]byte, error) {
	source := bytes.NewReader(data)
	var err error
	r, isPooled := zlibReaders.Get().(io.Reader)
	if isPooled {
		err = r.(zlib.Resetter).Reset(source, nil)
	} else {
		r, err = zlib.NewReader(source)
	}
	if err != nil {
		return nil, err
	}
	defer zlibReaders.Put(r)

	inflated, err := readLimited(r, limit)
	if err == nil && source.Len() > 0 {
		return inflated, errCorrupt
	}
	return inflated, err
}

func inflateZstd(data []byte, limit int) ([]byte, error) {
	r := zstdReaders.Get().(*zstd.Decoder)
	defer zstdReaders.Put(r)
	if err := r.Reset(bytes.NewReader(data)); err != nil {
		return nil, err
	}
	return readLimited(r, limit)
}

func inflateBzip2(data []byte, limit int) ([]byte, error) {
	return readLimited(bzip2.NewReader(bytes.NewReader(data)), limit)
}

func inflateLZ4(data []byte, limit int) ([]byte, error) {
	r := lz4Readers.Get().(*lz4.Reader)
	defer lz4Readers.Put(r)
	r.Reset(bytes.NewReader(data))
	return readLimited(r, limit)
}

func inflateSnappyStream(data []byte, limit int) ([]byte, error) {
	r := snappyReaders.Get().(*snappy.Reader)
	defer snappyReaders.Put(r)
	r.Reset(bytes.NewReader(data))
	return readLimited(r, limit)
}

// inflateXerial reads the signature, two versions of four bytes, and then blocks that each follow their length.
func inflateXerial(data []byte, limit int) ([]byte, error) {
	const lengthSize = 4
	rest := data[min(len(data), len(xerialSignature)+8):]
	inflated := []byte{}
	for len(rest) > 0 {
		if len(rest) < lengthSize {
			return inflated, errCorrupt
		}
		size := binary.BigEndian.Uint32(rest)
		rest = rest[lengthSize:]
		if uint64(size) > uint64(len(rest)) {
			return inflated, errCorrupt
		}

		block, err := inflateSnappyBlock(rest[:size], limit-len(inflated))
		if err != nil {
			return inflated, err
		}
		inflated = append(inflated, block...)
		rest = rest[size:]
	}
	return inflated, nil
}

// startsWithSnappyLiteral reports whether data has a length and then the tag of a literal, whose low two bits are zero.
// Any other tag would copy earlier bytes, of which there are none.
func startsWithSnappyLiteral(data []byte) bool {
	_, n := binary.Uvarint(data)
	return n > 0 && n < len(data) && data[n]&3 == 0
}

func inflateBareSnappy(data []byte, limit int) ([]byte, error) {
	inflated, err := inflateSnappyBlock(data, limit)
	if errors.Is(err, errCorrupt) {
		return nil, ErrMismatch
	}
	return inflated, err
}

func inflateSnappyBlock(block []byte, limit int) ([]byte, error) {
	// At best, three bytes stand for 64. A length past that is refused before memory is taken for it.
	const maxRatio = 22
	size, err := snappy.DecodedLen(block)
	if err != nil || size/maxRatio > len(block) {
		return nil, errCorrupt
	}
	if size > limit {
		return nil, errTooLarge
	}
	inflated, err := snappy.Decode(nil, block)
	if err != nil {
		return nil, errCorrupt
	}
	return inflated, nil
}
