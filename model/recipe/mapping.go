package recipe

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"topiclens/model/recipe/document"
)

// The values of [MetaRule.Operation].
const (
	AddTag   = "add_tag"
	AddTerm  = "add_term"
	AddTerms = "add_terms"
	AddOwner = "add_owner"
)

// MetaMapping holds, in the order of the file, the rules that can have an
// effect. The others are named in the recipe's warnings.
type MetaMapping []MetaRule

// MetaRule turns a property of a schema or field into tags, terms or owners.
type MetaRule struct {
	Property string // dots descend
	// Match applies to the property as Python prints it, so true is "True". Only
	// a property of MatchKind can match: String, Bool, Int or Float.
	Match     *Regexp
	MatchKind document.Kind
	Operation string
	Config    MetaConfig
}

// MetaConfig holds the arguments of an operation. Tag and Term may hold
// {{ $match }}.
type MetaConfig struct {
	Tag           string `key:"tag"`
	Term          string `key:"term"`
	Separator     string `key:"separator" default:","`
	OwnerType     string `key:"owner_type" default:"user" oneof:"user group"`
	OwnerCategory string `key:"owner_category" default:"DATAOWNER"` // upper-cased, unless it is a URN

	_ struct{} `unknown:"warn"`
}

// DecodeNode implements [document.Decoder].
func (m *MetaMapping) DecodeNode(r *document.Reader, n *document.Node) {
	for _, member := range r.Members(n) {
		if rule, ok := decodeMetaRule(r, member); ok {
			*m = append(*m, rule)
		}
	}
}

// decodeMetaRule is lenient about keys because DataHub does not check them here.
func decodeMetaRule(r *document.Reader, n *document.Node) (MetaRule, bool) {
	var block struct {
		Match     *document.Node `key:"match"`
		Operation string         `key:"operation"`
		Config    *document.Node `key:"config"`
		_         struct{}       `unknown:"warn"`
	}
	r.Fields(n, &block)
	rule := MetaRule{Property: n.Key(), MatchKind: block.Match.Kind(), Operation: strings.ToLower(block.Operation)}
	if operations := []string{AddTag, AddTerm, AddTerms, AddOwner}; !slices.Contains(operations, rule.Operation) {
		r.Warnf(n, "has no effect; the operations that apply to topics are %s", strings.Join(operations, ", "))
		return rule, false
	}
	if len(r.Members(block.Config)) == 0 {
		r.Warnf(n, "has no effect while its config is empty")
		return rule, false
	}

	r.Decode(block.Config, &rule.Config)
	if !strings.HasPrefix(rule.Config.OwnerCategory, "urn:") {
		rule.Config.OwnerCategory = strings.ToUpper(rule.Config.OwnerCategory)
	}
	switch _, _, err := OwnershipType(rule.Config.OwnerCategory); {
	case rule.Operation == AddOwner && err != nil:
		r.Failf(block.Config.Get("owner_category"), "%v", err)
	case rule.Operation == AddTag && rule.Config.Tag == "":
		r.Failf(block.Config.Get("tag"), "is required by add_tag")
	case rule.Operation == AddTerm && rule.Config.Term == "":
		r.Failf(block.Config.Get("term"), "is required by add_term")
	case rule.Operation == AddTerms && rule.Config.Separator == "":
		r.Failf(block.Config.Get("separator"), "must not be empty")
	}
	if expr, ok := pythonText(block.Match); ok {
		rule.Match = compileAt(r, block.Match, expr, false)
	} else {
		r.Failf(block.Match, "must be a pattern, a number or a boolean; '.*' matches any text")
	}
	return rule, true
}

var ownershipTypes = []string{
	"TECHNICAL_OWNER", "BUSINESS_OWNER", "DATA_STEWARD", "NONE", "CUSTOM",
	"DATAOWNER", "DEVELOPER", "DELEGATE", "PRODUCER", "CONSUMER", "STAKEHOLDER",
}

// OwnershipType reads one of DataHub's kinds of owner, in any letter case, or the URN of a custom kind.
func OwnershipType(text string) (kind, urn string, err error) {
	if strings.HasPrefix(text, "urn:li:ownershipType:") {
		return "CUSTOM", text, nil
	}
	if kind = strings.ToUpper(text); !slices.Contains(ownershipTypes, kind) {
		return "", "", fmt.Errorf("must be like urn:li:ownershipType:NAME, or one of %s", strings.Join(ownershipTypes, ", "))
	}
	return kind, "", nil
}

func pythonText(n *document.Node) (string, bool) {
	switch value := n.Value().(type) {
	case string:
		return value, true
	case bool:
		if value {
			return "True", true
		}
		return "False", true
	case int64:
		return fmt.Sprint(value), true
	case float64:
		text := strconv.FormatFloat(value, 'f', -1, 64)
		if !strings.Contains(text, ".") {
			text += ".0"
		}
		return text, true
	default:
		return "", false
	}
}
