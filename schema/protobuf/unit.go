package protobuf

import (
	"iter"
	"strings"

	"github.com/bufbuild/protocompile/linker"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/walk"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

// unit is one parsed file on its way to the linker.
type unit struct {
	scope   *scope
	parsed  parser.Result
	file    *descriptorpb.FileDescriptorProto
	imports linker.Files
	// declared holds the file's own symbols, and visible the paths of the files
	// whose symbols it may use.
	declared map[protoreflect.FullName]string
	visible  map[string]bool
}

func newUnit(s *scope, parsed parser.Result, imports linker.Files) *unit {
	u := &unit{
		scope:    s,
		parsed:   parsed,
		file:     parsed.FileDescriptorProto(),
		imports:  imports,
		declared: map[protoreflect.FullName]string{},
		visible:  map[string]bool{},
	}
	for _, imported := range imports {
		u.see(imported)
	}
	return u
}

func (u *unit) see(file protoreflect.FileDescriptor) {
	if u.visible[file.Path()] {
		return
	}
	u.visible[file.Path()] = true
	for i := range file.Imports().Len() {
		if imported := file.Imports().Get(i); imported.IsPublic {
			u.see(imported.FileDescriptor)
		}
	}
}

// prepare adds the imports that the file forgot, and removes what could fail to
// link but has no bearing on its fields: services, extensions and custom options.
func (u *unit) prepare() {
	u.file.Service = nil
	u.each(u.declare)
	u.file.Extension = nil
	u.takeOptions(protoreflect.FullName(u.file.GetPackage()), u.file)
	u.each(func(name protoreflect.FullName, element proto.Message) {
		u.takeOptions(name, element)
		switch element := element.(type) {
		case *descriptorpb.FieldDescriptorProto:
			if element.GetTypeName() != "" {
				u.resolve(name.Parent(), element.GetTypeName())
			}
		case *descriptorpb.DescriptorProto:
			element.Extension, element.ExtensionRange = nil, nil
		}
	})
}

func (u *unit) each(fn func(protoreflect.FullName, proto.Message)) {
	_ = walk.DescriptorProtos(u.file, func(name protoreflect.FullName, element proto.Message) error {
		fn(name, element)
		return nil
	})
}

func (u *unit) declare(name protoreflect.FullName, element proto.Message) {
	switch element := element.(type) {
	case *descriptorpb.DescriptorProto, *descriptorpb.EnumDescriptorProto:
		u.declared[name] = u.file.GetName()
	case *descriptorpb.FieldDescriptorProto:
		if element.Extendee != nil {
			u.declared[name] = u.file.GetName()
		}
	}
}

// resolve reports whether a name, as written inside from, is declared anywhere.
// If that is in a file that is not imported, it imports the file.
func (u *unit) resolve(from protoreflect.FullName, name string) bool {
	var forgotten string
	for candidate := range candidates(from, name) {
		path, ok := u.scope.symbols[candidate]
		if !ok {
			path = u.scope.builtin.symbols[candidate]
		}
		if u.declared[candidate] != "" || u.visible[path] {
			return true
		}
		if forgotten == "" {
			forgotten = path
		}
	}
	if forgotten == "" {
		return false
	}
	u.scope.warn("%s uses %s without importing %s", u.file.GetName(), name, forgotten)
	imported := u.scope.open(forgotten)
	u.file.Dependency = append(u.file.Dependency, forgotten)
	u.imports = append(u.imports, imported)
	u.see(imported)
	return true
}

// candidates yields the full names that a name may stand for, innermost first.
func candidates(from protoreflect.FullName, name string) iter.Seq[protoreflect.FullName] {
	return func(yield func(protoreflect.FullName) bool) {
		name, absolute := strings.CutPrefix(name, ".")
		for ; from != "" && !absolute; from = from.Parent() {
			if !yield(from + "." + protoreflect.FullName(name)) {
				return
			}
		}
		yield(protoreflect.FullName(name))
	}
}
