package protobuf

import (
	"encoding/base64"
	"regexp"
	"strings"

	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"
)

// parse fails on bad syntax only. A broken rule, such as an enum that does not
// start at zero, leaves the records readable and becomes a warning.
func (s *scope) parse(path, text string) (parser.Result, error) {
	if descriptor := decodeDescriptor(text); descriptor != nil {
		descriptor.Name = &path
		return parser.ResultWithoutAST(descriptor), nil
	}
	syntax, err := parser.Parse(path, strings.NewReader(lowerEdition(text)), reporter.NewHandler(nil))
	if err != nil {
		return nil, err
	}
	lenient := reporter.NewReporter(func(broken reporter.ErrorWithPos) error {
		// Confluent's registry itself prints a map as a message with this option.
		if !strings.Contains(broken.Error(), "map_entry option should not be set") {
			s.warn("%v", broken)
		}
		return nil
	}, nil)
	parsed, _ := parser.ResultFromAST(syntax, true, reporter.NewHandler(lenient)) // the error only sums up the warnings
	return parsed, nil
}

// decodeDescriptor reads the base64 form in which Confluent's Python client
// registers a file, since not every registry turns it into text. Text gives nil.
func decodeDescriptor(text string) *descriptorpb.FileDescriptorProto {
	descriptor := new(descriptorpb.FileDescriptorProto)
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil || proto.Unmarshal(data, descriptor) != nil || descriptor.GetName() == "" {
		return nil
	}
	return descriptor
}

var (
	edition2024  = regexp.MustCompile(`(\bedition\s*=\s*["'])2024(["']\s*;)`)
	visibility   = regexp.MustCompile(`\b(?:export|local)[ \t]+((?:message|enum)\s+\w+\s*\{)`)
	optionImport = regexp.MustCompile(`\b(import\s+)option\s*(["'])`)
)

// lowerEdition rewrites edition 2024, which the parser does not know, as 2023.
// The two encode alike: 2024 adds only rules for names and their visibility.
func lowerEdition(text string) string {
	if !strings.Contains(text, "edition") || !edition2024.MatchString(text) {
		return text
	}
	text = edition2024.ReplaceAllString(text, "${1}2023$2")
	text = visibility.ReplaceAllString(text, "$1")
	return optionImport.ReplaceAllString(text, "$1$2")
}
