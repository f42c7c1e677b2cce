package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"example.com/ffcheck/reports/result"
	"example.com/ffcheck/spec"
)

// In a script, "conforms results out/results.json" checks files against a published schema. A file may be a pattern.
func init() {
	programs["conforms"] = func() {
		if err := conforms(os.Args[1], os.Args[2:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}

func conforms(name string, patterns []string) error {
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(os.Getenv("PROJECT"), "docs", "schemas", name+".schema.json"))
	if err != nil {
		return err
	}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		if len(paths) == 0 {
			return fmt.Errorf("no file matches %s", pattern)
		}
		for _, path := range paths {
			var v any
			if err := readJSON(path, &v); err != nil {
				return err
			}
			if err := schema.Validate(v); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	return nil
}

func readJSON(path string, v any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, v)
}

// Each schema is whole, so that it can be used alone. They must agree on what they share.
func TestSchemasAgree(t *testing.T) {
	paths, _ := filepath.Glob("../../docs/schemas/*.json")
	first, shared := map[string]any{}, 0
	for _, path := range paths {
		var schema struct {
			Definitions map[string]any `json:"$defs"`
		}
		if err := readJSON(path, &schema); err != nil {
			t.Fatal(err)
		}
		for name, definition := range schema.Definitions {
			if first[name] == nil {
				first[name] = definition
			} else if shared++; !reflect.DeepEqual(first[name], definition) {
				t.Errorf("%s defines %s in its own way", path, name)
			}
		}
	}
	if shared == 0 {
		t.Error("no definitions were compared")
	}
}

func TestTheResultsSchemaHasEveryKey(t *testing.T) {
	schema, err := os.ReadFile("../../docs/schemas/results.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	seen := map[reflect.Type]bool{}
	var visit func(reflect.Type)
	visit = func(typ reflect.Type) {
		if kind := typ.Kind(); kind == reflect.Pointer || kind == reflect.Slice {
			visit(typ.Elem())
		} else if kind == reflect.Struct && !seen[typ] {
			seen[typ] = true
			for field := range typ.Fields() {
				if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
					if visit(field.Type); !strings.Contains(string(schema), `"`+key+`": {`) {
						t.Errorf("the schema lacks %q, of %v", key, typ)
					}
				}
			}
		}
	}
	visit(reflect.TypeFor[result.Results]())
	visit(reflect.TypeFor[spec.Encoding]())
}
