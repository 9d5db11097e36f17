package finding_test

import (
	"regexp"
	"strings"
	"testing"

	"topiclens/model"
	"topiclens/profile/finding"
)

func TestMaskSQLMasksOnlyPersonalAndSecretLiterals(t *testing.T) {
	t.Parallel()
	// What stands between « and » must be masked, and nothing else.
	expressions := []string{
		"(status = 'PAID') AND (amount > 20) AND (placed_at > 2024-01-02 03:04:05) AND (at > 1767225600000)",
		"city IN ('New York', 'San Francisco') AND plan <> 'Gold Plus' AND product_name = 'Red Shoes'",
		"CONCAT(first_name, ' ', last_name, ' (customer)'), COALESCE(email, 'none'), REPLACE(email, '@', '_')",
		"SUBSTRING(card_number, 1, 4) = code AND CHAR_LENGTH(phone) > 10 AND email <> '' AND share('abc') > 0",
		"CASE((last_name = '«Okafor»'), 'VIP', (status = 'NEW'), 'fresh', email)",
		"CASE WHEN surname = '«O''Neil»' THEN 'VIP' ELSE 'other' END",
		`surname = '«O\'Neil»' AND password = '«plum»' AND path LIKE 'a%' ESCAPE '\' AND phone = '«4155550100»'`,
		"(contact <> '«jane.doe@corp.example»') AND (status = 'PAID')",
		"email = '«a@b.c»' OR email LIKE '«jane.doe%»' OR LIKE(LOWER(users.email), '«bob%»')",
		"SEARCH(c7, [(-∞..'«4111111111111111»'), ('«4111111111111111»'..+∞)])",
		"SEARCH(id, [5, «4012888888881881»L:BIGINT, («4111111111111111»..+∞)]) AND id <> «4012888888881881»",
		"birth_date BETWEEN '«1980-01-02»' AND '«1980-02-03»' AND tier = 'gold' AND (dob = «1975-06-07»)",
		"phone = «4155550100» AND `Last Name` = '«Okafor»' AND '«Okafor»' = \"surname\"",
		"ITEM(attributes, 'password') = '«plum»' AND JSON_VALUE(doc, '$.ssn') = '«219734050»'",
		"note = '«Jenny Rosen»' OR note = '«12 Baker Street»' OR peer = _UTF-16LE'«203.0.114.7»'",
		"aes_encrypt(card, '«k3y»') || SHA2(CONCAT('«pepper»', email), 256) || 'v1' || myHmac(id, X'«0a1b»')",
		"fetch('«https://app:s3cret@db.example/x»', id)",
		"(contact#12 = «jane.doe@corp.example»)",
		"the customer's city, unless it is 'Lyon' or the contact is «jane.doe@corp.example».",
		"status = 'PAID' AND last_name = '«Okaf…»",
	}
	hidden := regexp.MustCompile(`«[^»]*»`)
	for _, expression := range expressions {
		plain := strings.NewReplacer("«", "", "»", "").Replace(expression)
		if got, want := finding.MaskSQL(plain, ""), hidden.ReplaceAllString(expression, model.Mask); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestMaskSQLJudgesAConstantByTheColumnThatItFills(t *testing.T) {
	t.Parallel()
	const constant = "CAST('plum' AS STRING)"
	if got := finding.MaskSQL(constant, "fruit"); got != constant {
		t.Errorf("got %s for a fruit", got)
	}
	if got := finding.MaskSQL(constant, "password"); strings.Contains(got, "plum") {
		t.Errorf("got %s for a password", got)
	}
}

func FuzzMaskSQL(f *testing.F) {
	f.Add("CASE((`a` = _UTF-16LE'x''y'), \"b\", [1L:BIGINT..2))")
	f.Fuzz(func(t *testing.T, expression string) {
		masked := finding.MaskSQL(expression, "")
		if masked != expression && !strings.Contains(masked, model.Mask) {
			t.Errorf("%q became %q", expression, masked)
		}
	})
}
