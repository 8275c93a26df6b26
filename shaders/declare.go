package shaders

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/parallax/parallax/engine"
)

// A declaration writes a piece of a shader's source.
type declaration func(*strings.Builder) error

// constant declares a const int.
func constant(name string, value int) declaration {
	return func(text *strings.Builder) error {
		fmt.Fprintf(text, "const int %s = %d;\n", name, value)
		return nil
	}
}

// constants declares several.
func constants(values map[string]int) declaration {
	return func(text *strings.Builder) error {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if err := constant(name, values[name])(text); err != nil {
				return err
			}
		}
		return nil
	}
}

// define declares a macro. GLSL 4.30 allows only literals in layout qualifiers,
// so a local size needs this and not constant.
func define(name string, value int) declaration {
	return func(text *strings.Builder) error {
		fmt.Fprintf(text, "#define %s %d\n", name, value)
		return nil
	}
}

// table declares a const array of int. A GPU serves one entry of it at a time,
// so a kernel that looks up different entries in a hot loop copies it to shared memory.
func table[T engine.Element](name string, values []T) declaration {
	return func(text *strings.Builder) error {
		entries := make([]string, len(values))
		for i, v := range values {
			entries[i] = fmt.Sprint(int32(v))
		}
		fmt.Fprintf(text, "const int %s[%d] = int[](%s);\n", name, len(values), strings.Join(entries, ", "))
		return nil
	}
}

// include copies one of this folder's files, whose lines compilers then count from 1.
func include(name string) declaration {
	return func(text *strings.Builder) error {
		source, err := files.ReadFile(name)
		if err != nil {
			return err
		}
		fmt.Fprintf(text, "#line 1\n%s\n", source)
		return nil
	}
}

// jobStruct declares t as Job, after the structs that it contains.
func jobStruct(t reflect.Type) declaration {
	return func(text *strings.Builder) error {
		w := structWriter{text: text, declared: map[reflect.Type]bool{}}
		if err := w.declare("Job", t); err != nil {
			return err
		}
		if w.hasArray {
			text.WriteString("#define JOB_HAS_ARRAY\n")
		}
		return nil
	}
}

// A structWriter translates structs of 32-bit integers, which Go and std430 lay out alike.
type structWriter struct {
	text     *strings.Builder
	declared map[reflect.Type]bool
	hasArray bool
}

func (w *structWriter) declare(name string, t reflect.Type) error {
	if w.declared[t] {
		return nil
	}
	w.declared[t] = true
	var fields strings.Builder
	for _, field := range reflect.VisibleFields(t) {
		if field.Anonymous {
			continue // its own fields follow, as Go promotes them
		}
		element, lengths := field.Type, ""
		for ; element.Kind() == reflect.Array; element = element.Elem() {
			lengths += fmt.Sprintf("[%d]", element.Len())
			w.hasArray = true
		}
		typeName := element.Name() + "Type" // some drivers refuse a member that is named like its type
		switch element.Kind() {
		case reflect.Int32:
			typeName = "int"
		case reflect.Uint32:
			typeName = "uint"
		case reflect.Struct:
			if err := w.declare(typeName, element); err != nil {
				return err
			}
		default:
			return fmt.Errorf("%s.%s is a %s, not a 32-bit integer", t, field.Name, element)
		}
		fmt.Fprintf(&fields, "\t%s %s%s;\n", typeName, field.Name, lengths)
	}
	fmt.Fprintf(w.text, "struct %s {\n%s};\n", name, &fields)
	return nil
}
