package protobuf

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/linker"
	"github.com/bufbuild/protocompile/walk"
	"google.golang.org/protobuf/reflect/protoreflect"

	"topiclens/model"
)

// bundled declares the types that Confluent's registry knows without a
// reference, other than those that come with protoc.
//
//go:embed builtin
var bundled embed.FS

// standardDir holds the files that come with protoc.
const standardDir = "google/protobuf/"

var standardFiles = []string{
	"any", "api", "compiler/plugin", "cpp_features", "descriptor", "duration", "empty", "field_mask",
	"go_features", "java_features", "source_context", "struct", "timestamp", "type", "wrappers",
}

// library is a set of linked files.
type library struct {
	files map[string]linker.File
	// symbols gives the path of the file that declares a message, enum or option.
	symbols map[protoreflect.FullName]string
}

func newLibrary() library {
	return library{files: map[string]linker.File{}, symbols: map[protoreflect.FullName]string{}}
}

// builtins is shared by every scope, and never written to once it is made.
var builtins = sync.OnceValue(func() library {
	s := newScope(&model.SchemaSource{}, newLibrary())
	if err := errors.Join(s.loadStandard(), s.loadBundled()); err != nil {
		panic(fmt.Errorf("load the built-in Protobuf files: %w", err))
	}
	return s.library
})

func (s *scope) loadStandard() error {
	resolver := protocompile.WithStandardImports(protocompile.CompositeResolver{})
	for _, name := range standardFiles {
		path := standardDir + name + ".proto"
		found, err := resolver.FindFileByPath(path)
		if err != nil {
			return err
		}
		if s.files[path], err = linker.NewFileRecursive(found.Desc); err != nil {
			return err
		}
		_ = walk.Descriptors(found.Desc, func(d protoreflect.Descriptor) error {
			if field, ok := d.(protoreflect.FieldDescriptor); !ok || field.IsExtension() {
				s.symbols[d.FullName()] = path
			}
			return nil
		})
	}
	return nil
}

func (s *scope) loadBundled() error {
	return fs.WalkDir(bundled, "builtin", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := bundled.ReadFile(name)
		if err != nil {
			return err
		}
		path := strings.TrimPrefix(name, "builtin/")
		s.files[path], err = s.link(path, string(text))
		return err
	})
}
