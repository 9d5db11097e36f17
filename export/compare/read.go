// Package compare finds what two files of proposals say differently. As in
// DataHub, the order of lists and the stamps of a run do not count.
//
// A file is compared whole or not at all: an entry that is no proposal is an error.
package compare

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Output is a file's proposals, by URN and aspect. An aspect can be proposed more than once.
type Output map[string]map[string][]any

// Ignored is a path that is left out of both files.
type Ignored struct {
	Written string
	// Used is set once it has matched something.
	Used    bool
	pattern *regexp.Regexp
}

// Ignore takes a regular expression such as root\[\d+\]\['aspect'\], or a plain path such as root[*]['aspect'].
func Ignore(path string) (*Ignored, error) {
	expression := path
	if strings.HasPrefix(path, "root[") {
		expression = "^" + strings.ReplaceAll(regexp.QuoteMeta(strings.ReplaceAll(path, `"`, "'")), `\[\*\]`, `\[(?:\d+|'[^']*')\]`) + "$"
	}
	pattern, err := regexp.Compile(expression)
	if err != nil {
		return nil, fmt.Errorf("%w; write a path like root[*]['aspect']['json']['name']", err)
	}
	return &Ignored{Written: path, pattern: pattern}, nil
}

var errNoList = errors.New("it is not a JSON list of proposals; give the output of a file sink")

// Read takes proposals in either of a file sink's forms, and the snapshots that older sources write.
func Read(from io.Reader, ignored []*Ignored) (Output, error) {
	decoder := json.NewDecoder(bufio.NewReader(transform.NewReader(from, unicode.BOMOverride(transform.Nop))))
	decoder.UseNumber()
	if first, err := decoder.Token(); err != nil || first != json.Delim('[') {
		return nil, errNoList
	}
	out := Output{}
	for i := 0; decoder.More(); i++ {
		var entry object
		if err := decoder.Decode(&entry); err != nil {
			return nil, fmt.Errorf("entry %d is not a JSON object, or is cut off; give the whole output of a file sink", i+1)
		}
		openAspect(entry)
		urn, _ := entry["entityUrn"].(string)
		name, _ := entry["aspectName"].(string)
		_, isSnapshot := entry["proposedSnapshot"].(object)
		if !isSnapshot && (urn == "" || name == "") {
			return nil, fmt.Errorf("entry %d has no entityUrn and aspectName; give the output of a file sink", i+1)
		}
		if len(ignored) > 0 {
			kept, _ := prune(entry, fmt.Sprintf("root[%d]", i), ignored)
			entry, _ = kept.(object)
		}
		if isSnapshot {
			out.addSnapshot(entry)
		} else if entry != nil {
			out.add(urn, name, entry["changeType"], entry["headers"], member(entry["aspect"], "json"))
		}
	}
	if _, err := decoder.Token(); err != nil {
		return nil, errors.New("it is cut off; give the whole output of a file sink")
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errNoList
	}
	return out, nil
}

type object = map[string]any

func member(of any, key string) any {
	members, _ := of.(object)
	return members[key]
}

// openAspect gives an aspect that is written as text the form of one that is not.
func openAspect(entry object) {
	if text, ok := member(entry["aspect"], "value").(string); ok {
		var body any = text
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		_ = decoder.Decode(&body) // what is not JSON is compared as text
		entry["aspect"] = object{"json": body}
	}
}

func prune(value any, path string, ignored []*Ignored) (_ any, kept bool) {
	if i := slices.IndexFunc(ignored, func(ignore *Ignored) bool { return ignore.pattern.MatchString(path) }); i >= 0 {
		ignored[i].Used = true
		return nil, false
	}
	switch value := value.(type) {
	case object:
		for key := range value {
			value[key], _ = prune(value[key], path+"['"+key+"']", ignored)
		}
	case []any:
		items := value[:0]
		for i, item := range value {
			if item, kept := prune(item, fmt.Sprintf("%s[%d]", path, i), ignored); kept {
				items = append(items, item)
			}
		}
		return items, true
	}
	return value, true
}

func (o Output) addSnapshot(entry object) {
	snapshots, _ := entry["proposedSnapshot"].(object)
	for _, snapshot := range snapshots {
		urn, _ := member(snapshot, "urn").(string)
		aspects, _ := member(snapshot, "aspects").([]any)
		for _, wrapped := range aspects {
			classes, _ := wrapped.(object)
			for class, body := range classes {
				if name := class[strings.LastIndexByte(class, '.')+1:]; name != "" {
					o.add(urn, strings.ToLower(name[:1])+name[1:], "UPSERT", nil, body)
				}
			}
		}
	}
}

// stamps are the members of an aspect that differ from run to run.
var stamps = []string{"timestampMillis", "lastUpdatedTimestamp", "created", "lastModified"}

// The keys under which a proposal's own members stand beside those of its aspect.
const (
	changeKey  = "(changeType)"
	headersKey = "(headers)"
)

func (o Output) add(urn, name string, change, headers, body any) {
	members, ok := body.(object)
	if !ok { // a patch is a list
		members = object{"(body)": body}
	}
	maps.DeleteFunc(members, func(key string, _ any) bool { return slices.Contains(stamps, key) })
	members[changeKey], members[headersKey] = change, headers
	if o[urn] == nil {
		o[urn] = map[string][]any{}
	}
	o[urn][name] = append(o[urn][name], normal(members))
}
