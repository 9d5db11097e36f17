package schema

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
)

// AWS Glue's header is its magic, the compression and the UUID of a schema version.
const (
	glueHeaderBytes = 18
	gluePlain       = 0
	glueZlib        = 5

	// maxInflated keeps a small record from claiming much memory.
	maxInflated = 4 << 20
)

var (
	errGlueZlib     = errors.New("AWS Glue record with broken compression")
	errGlueTooLarge = errors.New("AWS Glue record that inflates beyond 4 MiB")
)

func isGlue(data []byte) bool {
	return len(data) >= glueHeaderBytes && data[0] == magicGlue && (data[1] == gluePlain || data[1] == glueZlib)
}

func glueError(data []byte) error {
	return fmt.Errorf("AWS Glue record of schema version %s; give that schema with --schema FILE", formatUUID(data[2:glueHeaderBytes]))
}

func glueBody(data []byte) ([]byte, error) {
	if data[1] == gluePlain {
		return data[glueHeaderBytes:], nil
	}
	inflater, err := zlib.NewReader(bytes.NewReader(data[glueHeaderBytes:]))
	if err != nil {
		return nil, errGlueZlib
	}
	switch body, err := io.ReadAll(io.LimitReader(inflater, maxInflated+1)); {
	case err != nil:
		return nil, errGlueZlib
	case len(body) > maxInflated:
		return nil, errGlueTooLarge
	default:
		return body, nil
	}
}
