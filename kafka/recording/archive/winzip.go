package archive

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/subtle"
	"encoding/binary"
	"hash"

	"topiclens/model"
)

// WinZip fixes all of these. A member's data is salt, check, ciphertext and MAC.
const (
	methodAES  = 99
	methodLZMA = 14
	extraAES   = 0x9901
	// flagEncrypted is the first of a zip header's flags.
	flagEncrypted = 1

	strength256 = 3
	rounds      = 1000
	checkSize   = 2
	macSize     = 10
)

// saltSize is half the size of the key.
func saltSize(strength byte) int { return 4 + 4*int(strength) }

// keys are what a password and a member's salt give.
type keys struct {
	stream cipher.Stream
	mac    hash.Hash
	check  []byte
}

func derive(password model.Secret, salt []byte) (keys, error) {
	size := 2 * len(salt)
	material, err := pbkdf2.Key(sha1.New, password.Reveal(), salt, rounds, 2*size+checkSize)
	if err != nil {
		return keys{}, err
	}
	block, err := aes.NewCipher(material[:size])
	return keys{stream: &counter{block: block}, mac: hmac.New(sha1.New, material[size:2*size]), check: material[2*size:]}, err
}

// counter is CTR mode as WinZip has it: little-endian and from 1, where crypto/cipher's is big-endian.
type counter struct {
	block  cipher.Block
	count  uint64
	pad    [64 * aes.BlockSize]byte
	unused []byte
}

func (c *counter) XORKeyStream(dst, src []byte) {
	for len(src) > 0 {
		if len(c.unused) == 0 {
			c.refill()
		}
		n := subtle.XORBytes(dst, src, c.unused)
		dst, src, c.unused = dst[n:], src[n:], c.unused[n:]
	}
}

func (c *counter) refill() {
	clear(c.pad[:])
	for rest := c.pad[:]; len(rest) > 0; rest = rest[aes.BlockSize:] {
		c.count++
		binary.LittleEndian.PutUint64(rest, c.count)
		c.block.Encrypt(rest, rest)
	}
	c.unused = c.pad[:]
}

// aesExtra is the header field that marks a member as AE-2, and names the method under the encryption.
func aesExtra(method uint16) []byte {
	field := binary.LittleEndian.AppendUint16(nil, extraAES)
	field = append(field, 7, 0, 2, 0, 'A', 'E', strength256)
	return binary.LittleEndian.AppendUint16(field, method)
}

func parseExtra(extra []byte) (strength byte, method uint16, ok bool) {
	for len(extra) >= 4 {
		id, size := binary.LittleEndian.Uint16(extra), int(binary.LittleEndian.Uint16(extra[2:]))
		if extra = extra[4:]; size > len(extra) {
			break
		}
		if id == extraAES && size >= 7 {
			return extra[4], binary.LittleEndian.Uint16(extra[5:]), extra[4] >= 1 && extra[4] <= strength256
		}
		extra = extra[size:]
	}
	return 0, 0, false
}
