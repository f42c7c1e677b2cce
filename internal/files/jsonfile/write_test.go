package jsonfile

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestOnlySpaceIsAdded(t *testing.T) {
	text := rapid.StringOfN(rapid.SampledFrom([]rune(`a"\,:[]{} `)), 0, 60, -1)
	rapid.Check(t, func(t *rapid.T) {
		v := []any{
			rapid.MapOf(text, rapid.SliceOf(text)).Draw(t, "strings"),
			rapid.MapOf(text, rapid.SliceOf(rapid.SliceOf(rapid.Float64()))).Draw(t, "numbers"),
		}
		got, err := Marshal(v)
		if err != nil {
			t.Fatal(err)
		}
		var compact bytes.Buffer
		want, _ := json.Marshal(v)
		if err := json.Compact(&compact, got); err != nil || !bytes.Equal(compact.Bytes(), want) {
			t.Fatalf("got %s (%v), want %s", got, err, want)
		}
	})
}

func TestARowKeepsToOneLine(t *testing.T) {
	got, err := Marshal(map[string]any{"rows": [][]int{make([]int, 60), {1}}, "small": map[string]int{"a": 1}})
	want := "{\n  \"rows\": [\n    [" + strings.Repeat("0, ", 59) + "0],\n    [1]\n  ],\n  \"small\": {\"a\": 1}\n}\n"
	if err != nil || string(got) != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}
