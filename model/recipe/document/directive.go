package document

import (
	"strings"

	"topiclens/model"
)

// FileDirective starts a key whose value is the content of a file: the rest of
// the key is set to that file's path. It lets a certificate come from a variable.
const FileDirective = "__DATAHUB_TO_FILE_"

// StoreFunc writes content to a private file and returns its path.
type StoreFunc func(content model.Secret) (path string, err error)

// StoreFiles carries out every [FileDirective] under n. Call it after
// [Reader.Expand]. With a nil store, a directive is a fault.
func (r *Reader) StoreFiles(n *Node, store StoreFunc) {
	for i, child := range n.children {
		key, ok := strings.CutPrefix(child.key, FileDirective)
		if !ok {
			r.StoreFiles(child, store)
			continue
		}
		path := r.storeFile(child, n.Get(key), store)
		delete(n.index, child.key)
		n.index[key] = i
		*child = Node{kind: String, key: key, text: path, written: path, parent: n, file: n.file, line: child.line, expanded: true, stored: true}
		if path == "" {
			r.failed[child.String()] = true
		}
	}
}

// Stored reports whether the node is the path that a [FileDirective] gave.
func (n *Node) Stored() bool { return n.stored }

func (r *Reader) storeFile(directive, target *Node, store StoreFunc) string {
	switch {
	case r.Failed(directive):
	case directive.kind != String:
		r.Failf(directive, "must be text: the content of the file")
	case target.kind != Null:
		r.Failf(directive, "%s is also given on line %d; keep one of them", target.shownKey(), target.line)
	case store == nil:
		r.Failf(directive, "files cannot be written here; give %s a path instead", target.shownKey())
	default:
		path, err := store(model.Secret(directive.text))
		if err == nil {
			return path
		}
		r.Failf(directive, "cannot write the file: %v", err)
	}
	return ""
}
