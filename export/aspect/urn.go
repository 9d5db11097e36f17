package aspect

import (
	"strings"

	"topiclens/model/recipe"
)

const (
	platform    = "kafka"
	platformURN = "urn:li:dataPlatform:" + platform
	tagPrefix   = "urn:li:tag:"
)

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
	return "urn:li:dataset:(" + platformURN + "," + reserved.Replace(topic) + "," + source.Env + ")"
}

func instanceURN(source *recipe.Source) string {
	if source.PlatformInstance == "" {
		return ""
	}
	return "urn:li:dataPlatformInstance:(" + platformURN + "," + reserved.Replace(source.PlatformInstance) + ")"
}

// TagURN is the URN of a tag, given by its name or already as a URN.
func TagURN(tag string) string {
	if strings.HasPrefix(tag, tagPrefix) {
		return tag
	}
	return tagPrefix + reserved.Replace(tag)
}
