package process

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"example.com/ffcheck/spec"
)

// hello returns the harness's declaration, and the keys in it that were ignored.
func (r reply) hello() (info spec.Info, ignored []string, err error) {
	var version float64
	if !r.has("protocol") || json.Unmarshal(r["protocol"], &version) != nil {
		return info, nil, fmt.Errorf(`it lacks "protocol":%d`, protocolVersion)
	}
	if version != protocolVersion {
		return info, nil, fmt.Errorf("the harness speaks protocol version %v, and this ffcheck only version %d", version, protocolVersion)
	}
	delete(r, "seq")
	delete(r, "protocol")
	delete(r, "error")
	if ignored, err = r.decode(reflect.ValueOf(&info).Elem(), ""); err != nil {
		return info, nil, err
	}
	slices.Sort(ignored)
	info.Remote = true
	return info, ignored, info.Validate()
}

// inProcess are the keys of [spec.Info] that a harness has no say in.
var inProcess = []string{"concurrent", "remote"}

// decode sets the fields of a struct by their exact JSON names, and returns the keys that name none.
func (r reply) decode(target reflect.Value, prefix string) (ignored []string, err error) {
	for field, value := range target.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		text, given := r[key]
		if !given || slices.Contains(inProcess, key) {
			continue
		}
		delete(r, key)
		var nested reply
		if value.Kind() == reflect.Struct && json.Unmarshal(text, &nested) == nil {
			keys, err := nested.decode(value, key+".")
			if err != nil {
				return nil, err
			}
			ignored = append(ignored, keys...)
		} else if decodeLoosely(text, value.Addr().Interface()) != nil {
			return nil, fmt.Errorf("%s%s: got %s, want %s", prefix, key, excerpt(text, 40), jsonKind(value.Type()))
		}
	}
	for key := range r {
		ignored = append(ignored, prefix+key)
	}
	return ignored, nil
}

// decodeLoosely is json.Unmarshal, but takes 16.0 for an integer: some languages have no other spelling.
func decodeLoosely(text []byte, target any) error {
	var value any
	err := json.Unmarshal(text, &value)
	text, _ = json.Marshal(value)
	return errors.Join(err, json.Unmarshal(text, target))
}

func jsonKind(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Slice:
		return "an array, each item " + jsonKind(t.Elem())
	case reflect.Map:
		return "an object, each value " + jsonKind(t.Elem())
	case reflect.Struct:
		return "an object"
	case reflect.Bool:
		return "true or false"
	case reflect.Int:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	}
	return "a string"
}
