package finding

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"topiclens/model"
)

// numeral is digits in groups: 4111 1111 1111 1111, +1 (415) 555-0100.
type numeral struct {
	digits [maxDigits]byte
	count  int
	// sizes are the lengths of the groups, ends where each stops in the text,
	// and gaps the separator in front of each.
	sizes  [maxGroups]int
	ends   [maxGroups]int
	gaps   [maxGroups]byte
	groups int
}

const (
	maxDigits = 24
	maxGroups = 8
)

// scanNumbers finds cards, phone numbers and IBANs at the start of any word.
func scanNumbers(text []byte) (traits model.Traits) {
	for i := 0; i < len(text); i++ {
		if !isWord(text[i]) {
			continue
		}
		if !isDigit(text[i]) && isIBAN(text[i:]) {
			traits |= model.TraitIBAN
		}
		// Digits after a point are a fraction, and after "1-" the middle of an id.
		if before := byteAt(text, i-1); isDigit(text[i]) && (before != '.' && before != '-' || !isDigit(byteAt(text, i-2))) {
			var n numeral
			n.read(text, i)
			traits |= n.card(text, i) | n.phone(text, i)
		}
		for i < len(text) && isWord(text[i]) {
			i++
		}
	}
	if traits&(model.TraitCard|model.TraitCardInText) != 0 {
		traits &^= model.TraitNearCard
	}
	if traits&model.TraitIBAN != 0 { // its groups of digits are not numbers of their own
		traits &^= model.TraitNearCard | model.TraitPhone
	}
	return traits
}

func (n *numeral) read(text []byte, i int) {
	for gap := byte(0); n.groups < maxGroups; {
		start := i
		for isDigit(byteAt(text, i)) {
			i++
		}
		if i == start || n.count+i-start > maxDigits || isWord(byteAt(text, i)) {
			return
		}
		n.count += copy(n.digits[n.count:], text[start:i])
		n.sizes[n.groups], n.ends[n.groups], n.gaps[n.groups] = i-start, i, gap
		n.groups++
		gap = byteAt(text, i)
		for start = i; i < start+2 && strings.IndexByte(" -.()", byteAt(text, i)) >= 0; {
			i++
		}
	}
}

// stops reports whether the numeral can end after a group, and is not the front of a longer id or a decimal.
func (n *numeral) stops(text []byte, groups int) bool {
	end := n.ends[groups-1]
	next := byteAt(text, end)
	return next != '.' && next != '-' && next != ':' || !isWord(byteAt(text, end+1)) || next != '.' && groups == 1 && n.sizes[0] >= 13 && !isDigit(byteAt(text, end+1))
}

var cardLayouts = [][]int{{4, 4, 4, 4}, {4, 6, 5}, {4, 6, 4}, {4, 4, 4, 4, 3}}

func (n *numeral) card(text []byte, start int) (traits model.Traits) {
	try := func(groups, digits int) {
		whole := start == 0 && n.ends[groups-1] == len(text)
		switch number := n.digits[:digits]; {
		case !n.stops(text, groups):
		case isCard(number) && whole:
			traits |= model.TraitCard
		case isCard(number):
			traits |= model.TraitCardInText
		case whole || isIssued(number):
			traits |= model.TraitNearCard
		}
	}
	if n.groups > 0 && n.sizes[0] >= 13 && n.sizes[0] <= 19 {
		try(1, n.sizes[0])
	}
	for _, layout := range cardLayouts {
		if n.groups >= len(layout) && slices.Equal(n.sizes[:len(layout)], layout) {
			digits := 0
			for _, size := range layout {
				digits += size
			}
			try(len(layout), digits)
		}
	}
	return traits
}

func isCard(digits []byte) bool {
	if !isIssued(digits) {
		return false
	}
	sum := 0
	for i := range digits {
		d := int(digits[len(digits)-1-i] - '0')
		if i%2 == 1 {
			d = d*2%10 + d/5
		}
		sum += d
	}
	return sum%10 == 0
}

// isIssued reports whether a card network uses numbers of this prefix and length.
func isIssued(digits []byte) bool {
	if len(digits) < 13 {
		return false
	}
	prefix := 0
	for _, d := range digits[:4] {
		prefix = prefix*10 + int(d-'0')
	}
	switch two := prefix / 100; len(digits) {
	case 13:
		return two/10 == 4 // Visa
	case 14:
		return two == 30 || two == 36 || two == 38 // Diners
	case 15:
		return two == 34 || two == 37 // American Express
	case 16: // Mir, Mastercard, JCB, Visa, Maestro, Discover, UnionPay
		return prefix >= 2200 && prefix <= 2720 || two == 35 || two >= 40 && two <= 69
	case 19:
		return two/10 == 4 || two == 62 || two == 67
	default:
		return false
	}
}

// phone knows international numbers by their plus, and national ones by their
// grouping. Bare digits are never a phone number: most are ids.
func (n *numeral) phone(text []byte, start int) model.Traits {
	before := byteAt(text, start-1)
	international := before == '+' && !isWord(byteAt(text, start-2)) && text[start] != '0'
	digits := 0
	for groups := 1; groups <= n.groups; groups++ {
		digits += n.sizes[groups-1]
		var found bool
		switch {
		case international: // a single point makes it a signed decimal
			found = digits >= 9 && digits <= 15 && (groups != 2 || n.gaps[1] != '.') && !n.isCoordinates(groups)
		case before == '-' || before == '#':
		case digits == 10 && groups == 3 && n.sizes[0] == 3 && n.sizes[1] == 3: // North America
			found = n.digits[0] >= '2' && n.digits[3] >= '2' && (n.gaps[1] == n.gaps[2] || n.gaps[1] == ')')
		case n.digits[0] == '0' && n.digits[1] != '0' && (digits == 10 || digits == 11) && groups >= 3: // a trunk prefix
			found = n.sizes[0] >= 2 && bytes.Count(n.gaps[2:groups], []byte(" ")) == groups-2 && n.gaps[1] != '-' && n.gaps[1] != '.' &&
				(groups == 5 || n.sizes[1] >= 3)
		}
		if found && n.stops(text, groups) {
			return model.TraitPhone
		}
	}
	return 0
}

// isCoordinates reports whether the groups are decimals side by side: +48.8584 2.2945.
func (n *numeral) isCoordinates(groups int) bool {
	gaps := n.gaps[1:groups]
	return len(gaps) > 1 && gaps[0] == '.' && gaps[1] != '.'
}

// ibanLengths gives the length of an IBAN by its country, as in ISO 13616's registry.
var ibanLengths = func() map[string]int {
	lengths := map[string]int{}
	for entry := range strings.FieldsSeq(`
		AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BR29 BY28 CH21 CR22 CY28 CZ24 DE22 DK18 DO28 EE20 EG29 ES24 FI18
		FO18 FR27 GB22 GE22 GI23 GL18 GR27 GT28 HR21 HU28 IE22 IL23 IQ23 IS26 IT27 JO30 KW30 KZ20 LB28 LC32 LI21 LT20
		LU20 LV21 LY25 MC27 MD24 ME22 MK19 MR27 MT31 MU30 NL18 NO15 OM23 PK24 PL28 PS29 PT25 QA29 RO24 RS22 RU33 SA24
		SC31 SD18 SE24 SI19 SK24 SM27 ST25 SV28 TL23 TN24 TR26 UA29 VA22 VG24 XK20`) {
		lengths[entry[:2]], _ = strconv.Atoi(entry[2:])
	}
	return lengths
}()

// isIBAN reports whether text starts with an IBAN, spaced or not, that passes its checksum.
func isIBAN(text []byte) bool {
	if len(text) < 15 || !isDigit(text[2]) || !isDigit(text[3]) {
		return false
	}
	length := ibanLengths[string([]byte{text[0] &^ 0x20, text[1] &^ 0x20})]
	remainder := 0
	feed := func(b byte) {
		if isDigit(b) {
			remainder = (remainder*10 + int(b-'0')) % 97
		} else {
			remainder = (remainder*100 + int(b|0x20-'a') + 10) % 97
		}
	}
	i := 4
	for taken := 4; taken < length; taken, i = taken+1, i+1 {
		if taken%4 == 0 && byteAt(text, i) == ' ' {
			i++
		}
		if !isWord(byteAt(text, i)) {
			return false
		}
		feed(text[i])
	}
	for _, b := range text[:4] {
		feed(b)
	}
	return length > 0 && remainder == 1 && !isWord(byteAt(text, i))
}
