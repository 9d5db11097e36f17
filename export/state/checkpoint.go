package state

import (
	"bytes"
	"compress/bzip2"
	"crypto/sha256"
	"encoding/ascii85"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"topiclens/export/aspect"
)

const (
	checkpointAspect = "datahubIngestionCheckpoint"
	formatVersion    = "1.0"
	// maxInflated bounds what a compressed payload may grow to.
	maxInflated = 64 << 20
)

// checkpoint is DataHub's aspect of that name.
type checkpoint struct {
	TimestampMillis    int64  `json:"timestampMillis"`
	PipelineName       string `json:"pipelineName"`
	PlatformInstanceID string `json:"platformInstanceId"`
	Config             string `json:"config"`
	State              struct {
		FormatVersion string `json:"formatVersion"`
		Serde         string `json:"serde"`
		Payload       string `json:"payload"`
	} `json:"state"`
	RunID string `json:"runId"`
}

func (*checkpoint) Name() string { return checkpointAspect }

type payload struct {
	URNs     []string `json:"urns"`
	Sharding sharding `json:"topiclens,omitzero"`
	// id tells a checkpoint that was read from any other, and from the next in its place.
	id string
}

// setPayload writes plain JSON, which DataHub reads as well as its own bzip2. The
// payload is bytes in a JSON string, so it has to be ASCII.
func (c *checkpoint) setPayload(p payload) error {
	p.URNs = append([]string{}, p.URNs...)
	text, err := aspect.Marshal(p)
	c.State.FormatVersion, c.State.Serde, c.State.Payload = formatVersion, "utf-8", string(text)
	return err
}

func readPayload(text json.RawMessage) (*payload, error) {
	var c checkpoint
	if json.Unmarshal(text, &c) != nil {
		return nil, errors.New("it is not a checkpoint")
	}
	if c.State.FormatVersion != formatVersion {
		return nil, fmt.Errorf("its format version is %q, not %s", c.State.FormatVersion, formatVersion)
	}
	data := []byte(c.State.Payload)
	switch c.State.Serde {
	case "utf-8":
	case "base85-bz2-json":
		var err error
		if data, err = inflate(data); err != nil {
			return nil, fmt.Errorf("its payload is damaged (%w)", err)
		}
	default:
		return nil, fmt.Errorf("its serde %q is not supported", c.State.Serde)
	}
	var p payload
	if json.Unmarshal(data, &p) != nil || p.URNs == nil {
		return nil, errors.New("its payload holds no list of URNs")
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%d\x00%s", c.PipelineName, c.RunID, c.TimestampMillis, data))
	p.id = hex.EncodeToString(sum[:8])
	return &p, p.Sharding.check()
}

// alphabet is that of RFC 1924, which Python's base85 uses. Its digits work as Ascii85's do.
const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~"

func inflate(text []byte) ([]byte, error) {
	translated := make([]byte, len(text))
	for i, c := range text {
		digit := strings.IndexByte(alphabet, c)
		if digit < 0 {
			return nil, fmt.Errorf("byte %d is not base85", i)
		}
		translated[i] = '!' + byte(digit)
	}
	data, err := io.ReadAll(io.LimitReader(bzip2.NewReader(ascii85.NewDecoder(bytes.NewReader(translated))), maxInflated+1))
	if len(data) > maxInflated {
		return nil, fmt.Errorf("it inflates past %d MiB", maxInflated>>20)
	}
	return data, err
}
