package protobuf

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile/linker"
	"github.com/bufbuild/protocompile/options"
	"github.com/bufbuild/protocompile/reporter"
	"github.com/bufbuild/protocompile/sourceinfo"
	"google.golang.org/protobuf/reflect/protoreflect"

	"topiclens/model"
)

// rootPath names the schema itself in errors and warnings.
const rootPath = "schema"

// maxWarnings keeps a schema with one fault on every line from flooding a report.
const maxWarnings = 20

// scope links one schema and the files that it imports.
type scope struct {
	library // the references linked so far; nil marks one that is being linked
	builtin library
	texts   map[string]string
	table   linker.Symbols
	notes   map[protoreflect.FullName]note
	// unusable says why each import that was replaced by an empty file failed.
	unusable []string
	warnings []string
}

func newScope(source *model.SchemaSource, builtin library) *scope {
	s := &scope{
		library: newLibrary(),
		builtin: builtin,
		texts:   map[string]string{},
		notes:   map[protoreflect.FullName]note{},
	}
	// A scope has room for one version of a file. The schema's own choice comes first.
	for _, ref := range slices.Concat(source.References, source.Dependencies()) {
		text, seen := s.texts[ref.Name]
		switch {
		case strings.HasPrefix(ref.Name, standardDir) && builtin.files[ref.Name] != nil:
			// Some clients register these too, in versions that the parser may not know.
		case !seen:
			s.texts[ref.Name] = ref.Source.Text
		case text != ref.Source.Text:
			s.warn("%s is referenced at two versions; only one is used", ref.Name)
		}
	}
	return s
}

func (s *scope) warn(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	if len(s.warnings) < maxWarnings && !slices.Contains(s.warnings, warning) {
		s.warnings = append(s.warnings, warning)
	}
}

// explain adds the likely cause to a failure: an unknown type usually belongs
// to an import that was unusable.
func (s *scope) explain(err error) error {
	if len(s.unusable) == 0 {
		return err
	}
	return fmt.Errorf("%w (%s)", err, strings.Join(s.unusable, "; "))
}

func (s *scope) link(path, text string) (file linker.File, err error) {
	// The linker is written for files that passed validation, and ours need not have.
	defer func() {
		if cause := recover(); cause != nil {
			file, err = nil, fmt.Errorf("%s cannot be linked: %v", path, cause)
		}
	}()
	parsed, err := s.parse(path, text)
	if err != nil {
		return nil, err
	}
	descriptor := parsed.FileDescriptorProto()
	var imports linker.Files
	for _, name := range descriptor.GetDependency() {
		imports = append(imports, s.open(name))
	}
	u := newUnit(s, parsed, imports)
	u.prepare()
	linked, err := linker.Link(parsed, u.imports, &s.table, reporter.NewHandler(nil))
	if err != nil {
		return nil, err
	}
	index, err := options.InterpretOptionsLenient(linked)
	if err != nil {
		return nil, err
	}
	if syntax := parsed.AST(); syntax != nil {
		descriptor.SourceCodeInfo = sourceinfo.GenerateSourceInfo(syntax, index)
		linked.PopulateSourceCodeInfo()
	}
	maps.Copy(s.symbols, u.declared)
	return linked, nil
}

// open never fails. A file that is imported only for its options can be done
// without, and any other shows as an unknown type when its importer is linked.
func (s *scope) open(path string) linker.File {
	file, err := s.find(path)
	if err != nil {
		problem := fmt.Sprintf("import %q: %v", path, err)
		s.unusable = append(s.unusable, problem)
		s.warn("%s", problem)
		file, _ = s.link(path, "") // an empty file is valid
		s.files[path] = file
	}
	return file
}

func (s *scope) find(path string) (linker.File, error) {
	file, started := s.files[path]
	text, referenced := s.texts[path]
	switch {
	case file != nil:
		return file, nil
	case started:
		return nil, errors.New("imports form a cycle")
	case referenced:
		s.files[path] = nil
		file, err := s.link(path, text)
		s.files[path] = file
		return file, err
	case s.builtin.files[path] != nil:
		return s.builtin.files[path], nil
	default:
		return nil, errors.New("not among the schema's references")
	}
}
