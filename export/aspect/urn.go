package aspect

import (
	"strings"

	"topiclens/model/recipe"
)

const (
	platform     = "kafka"
	tagPrefix    = "urn:li:tag:"
	termPrefix   = "urn:li:glossaryTerm:"
	userPrefix   = "urn:li:corpuser:"
	groupPrefix  = "urn:li:corpGroup:"
	domainPrefix = "urn:li:domain:"
)

// PlatformURN is the platform of every dataset.
const PlatformURN = "urn:li:dataPlatform:" + platform

// reserved are the characters that give a URN its structure.
var reserved = strings.NewReplacer(",", "%2C", "(", "%28", ")", "%29", "\u241f", "%E2%90%9F")

// DatasetURN is the URN of a topic.
func DatasetURN(source *recipe.Source, topic string) string {
	if source.PlatformInstance != "" {
		topic = source.PlatformInstance + "." + topic
	}
	if source.ConvertURNsToLowercase {
		topic = strings.ToLower(topic)
	}
	return "urn:li:dataset:(" + PlatformURN + "," + reserved.Replace(topic) + "," + source.Env + ")"
}

// JobURN is the URN of a job within a flow.
func JobURN(orchestrator, flow, cluster, job string) string {
	return "urn:li:dataJob:(urn:li:dataFlow:(" + orchestrator + "," + reserved.Replace(flow) + "," + cluster + ")," + reserved.Replace(job) + ")"
}

func instanceURN(source *recipe.Source) string {
	if source.PlatformInstance == "" {
		return ""
	}
	return "urn:li:dataPlatformInstance:(" + PlatformURN + "," + reserved.Replace(source.PlatformInstance) + ")"
}

// TagURN is the URN of a tag, given by its name or already as a URN.
func TagURN(tag string) string {
	if strings.HasPrefix(tag, tagPrefix) {
		return tag
	}
	return tagPrefix + reserved.Replace(tag)
}

// TermURN is the URN of a glossary term, given by its name or already as a URN.
func TermURN(term string) string { return termPrefix + strings.TrimPrefix(term, termPrefix) }

// DomainURN is the URN of a domain, given by its id or already as a URN.
func DomainURN(id string) string { return domainPrefix + strings.TrimPrefix(id, domainPrefix) }

// DomainIsNamed reports whether only a server can tell which domain is meant:
// the text is no URN, and lacks the four hyphens of a generated id.
func DomainIsNamed(domain string) bool {
	return !strings.HasPrefix(domain, domainPrefix) && strings.Count(domain, "-") != 4
}

// OwnerURN is the URN of a user or a group, given by its name or already as a URN.
func OwnerURN(name string, isGroup bool) string {
	switch {
	case strings.HasPrefix(name, userPrefix), strings.HasPrefix(name, groupPrefix):
		return name
	case isGroup:
		return groupPrefix + reserved.Replace(name)
	default:
		return userPrefix + reserved.Replace(name)
	}
}

// DatasetName is the name in a dataset's URN, instance included. Any other URN is returned as it is.
func DatasetName(urn string) string {
	rest, isDataset := strings.CutPrefix(urn, "urn:li:dataset:("+PlatformURN+",")
	if !isDataset {
		return urn
	}
	name, _, _ := strings.Cut(rest, ",")
	return name
}
