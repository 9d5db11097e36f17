package schema

import (
	"slices"
	"strings"

	"topiclens/model"
)

// oneSided judges a field that parent has, and other, its counterpart, lacks.
func (d *differ) oneSided(parent, other *model.Field, path model.Path, f *model.Field, sign string) Difference {
	diff := Difference{Path: parent.ChildPath(path, f), Sign: sign}
	// needed: a reader that has the field fails without it. unknown: a reader that lacks it fails on it.
	var needed, unknown bool
	switch {
	case parent.Kind == model.KindUnion:
		unknown, diff.Note = !d.reads(other, f), "a branch"
	case d.format == model.FormatAvro && f.Default != nil:
		diff.Note = "has a default"
	case d.format == model.FormatAvro:
		needed, diff.Note = true, "no default"
	case f.Required || d.format == model.FormatJSONSchema && !f.Optional:
		needed, diff.Note = true, "required"
	default:
		diff.Note = "optional"
	}
	if sign == "+" {
		diff.New, diff.BreaksBackward, diff.BreaksForward = Declaration(f), needed, unknown
	} else {
		diff.Old, diff.BreaksBackward, diff.BreaksForward = Declaration(f), unknown, needed
	}
	return diff
}

// judge notes how a field that both versions have differs, and whom that breaks.
func (d *differ) judge(diff *Difference, older, newer *model.Field) {
	var notes []string
	note := func(differs bool, text string, backward, forward bool) {
		if differs {
			notes = append(notes, text)
			diff.BreaksBackward, diff.BreaksForward = diff.BreaksBackward || backward, diff.BreaksForward || forward
		}
	}
	avro, proto := d.format == model.FormatAvro, d.format == model.FormatProtobuf
	note(older.Name != newer.Name, "was "+older.Name, false, avro && older.Default == nil)
	retyped := older.Type != newer.Type || older.Kind != newer.Kind || newer.Kind.IsScalar() && typeText(bare(older)) != typeText(bare(newer))
	note(retyped, "another type", !d.reads(newer, older), !d.reads(older, newer))
	note(avro && !retyped && newer.Kind == model.KindRecord && older.ShortName() != newer.ShortName(), "another record name",
		!slices.ContainsFunc(newer.TypeProps.Strings("aliases"), func(alias string) bool { return strings.HasSuffix(alias, older.ShortName()) }), true)
	note(!proto && older.Nullable != newer.Nullable, map[bool]string{true: "may now be null", false: "no longer null"}[newer.Nullable], older.Nullable, newer.Nullable)
	wasNeeded, isNeeded := older.Required || !proto && !older.Optional, newer.Required || !proto && !newer.Optional
	note(wasNeeded != isNeeded, map[bool]string{true: "now required", false: "no longer required"}[isNeeded], isNeeded, wasNeeded)
	if len(older.Symbols) > 0 && len(newer.Symbols) > 0 {
		strict := func(f *model.Field) bool { return !proto && f.TypeProps.Get("default") == nil }
		added, removed := without(newer.Symbols, older.Symbols), without(older.Symbols, newer.Symbols)
		note(len(added) > 0, "adds "+strings.Join(added, ", "), false, strict(older))
		note(len(removed) > 0, "drops "+strings.Join(removed, ", "), strict(newer), false)
	}
	note(string(older.Default) != string(newer.Default), "another default", false, false)
	note(older.Description() != newer.Description(), "another description", false, false)
	diff.Note = strings.Join(notes, "; ")
}

func bare(f *model.Field) *model.Field {
	plain := *f
	plain.Nullable = false
	return &plain
}

func without(all, others []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(others, s) })
}

// readable lists, for each format, the types that a reader of the key can also take.
var readable = map[model.Format]map[string]string{
	model.FormatAvro:       {"long": "int", "float": "int long", "double": "int long float", "string": "bytes", "bytes": "string"},
	model.FormatJSONSchema: {"number": "integer"},
	model.FormatProtobuf: {
		"int32": protoVarints, "int64": protoVarints, "uint32": protoVarints, "uint64": protoVarints, "bool": protoVarints, "enum": protoVarints,
		"sint32": "sint64", "sint64": "sint32", "fixed32": "sfixed32", "sfixed32": "fixed32", "fixed64": "sfixed64", "sfixed64": "fixed64",
		"string": "bytes", "bytes": "string message",
	},
}

const protoVarints = "int32 int64 uint32 uint64 bool enum"

// reads reports whether a reader of one type takes, and does not misread, whatever a writer of another writes.
func (d *differ) reads(reader, writer *model.Field) bool {
	switch {
	case reader.Kind == model.KindAny:
		return true
	case writer.Kind == model.KindUnion:
		return !slices.ContainsFunc(writer.Children, func(branch *model.Field) bool { return !d.reads(reader, branch) })
	case reader.Kind == model.KindUnion:
		return slices.ContainsFunc(reader.Children, func(branch *model.Field) bool { return d.reads(branch, writer) })
	case reader.Type == writer.Type: // milliseconds read as microseconds, or cents as euros, are misread
		return reader.Kind != writer.Kind || reader.Kind == model.KindString || d.format == model.FormatProtobuf || typeText(bare(reader)) == typeText(bare(writer))
	default:
		return slices.Contains(strings.Fields(readable[d.format][reader.Type]), writer.Type)
	}
}
