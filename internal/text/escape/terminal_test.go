package escape

import "testing"

func TestControlCharactersAreSpeltOut(t *testing.T) {
	const text = "é\x1b[2J\u202e\r\n\tb\r"
	if got, want := Line(text), `é\x1b[2J\u202e\r\n\tb\r`; got != want {
		t.Errorf("Line = %q, want %q", got, want)
	}
	if got, want := Lines(text), `é\x1b[2J\u202e`+"\n\t"+`b\r`; got != want {
		t.Errorf("Lines = %q, want %q", got, want)
	}
}
