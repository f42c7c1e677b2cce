package gotest

import (
	"reflect"
	"testing"
)

func TestEveryFieldOfAMessageTravels(t *testing.T) {
	seen := map[reflect.Type]bool{}
	var walk func(reflect.Type)
	walk = func(of reflect.Type) {
		if seen[of] {
			return
		}
		switch seen[of] = true; of.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			walk(of.Elem())
		case reflect.Struct:
			for field := range of.Fields() {
				if !field.IsExported() {
					t.Errorf("%v has the field %s", of, field.Name)
				} else if field.Name != "Plan" { // the receiver has it
					walk(field.Type)
				}
			}
		}
	}
	walk(reflect.TypeFor[request]())
	walk(reflect.TypeFor[reply]())
}
