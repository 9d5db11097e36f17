package aspect

import "topiclens/model"

// jsonSite is where a node stands. A union or a map adds a type token to the
// site that it stands at, where a record or an array starts a new one.
type jsonSite struct {
	// path ends with the tokens so far. The name follows the last of them.
	path, name string
	// named is false until the path has left the root.
	named    bool
	required bool
	// token, if set, is what a union calls this member.
	token string
	// wrapper is the type of the outermost union or map at this site, which
	// every row inside it takes. Only a map also imposes its native type.
	wrapper *FieldType
	native  string
	// props are those of a map, which has no row of its own.
	props  model.Props
	cursor jsonCursor
}

func (s jsonSite) with(token string) jsonSite {
	s.path += ".[type=" + token + "]"
	s.token = ""
	return s
}

func (s jsonSite) fieldPath() string {
	if s.name == "" {
		return s.path
	}
	return s.path + "." + s.name
}

func (s jsonSite) child(name string, cursor jsonCursor) jsonSite {
	return jsonSite{path: s.fieldPath(), name: name, named: true, cursor: cursor}
}
