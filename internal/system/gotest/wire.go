package gotest

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/gob"
	"io"

	"example.com/ffcheck/internal/engine/trial"
	"example.com/ffcheck/spec"
)

func init() {
	gob.Register(&spec.Graph{})
	gob.Register(spec.Layers{})
	gob.Register(&spec.Quantized{})
}

// Whole cases travel, not calls, so that the evaluator's arguments and callers are in its own process.
// A field that is not exported would be left behind.
type request struct {
	Rules trial.Rules
	Case  spec.Case
}

type reply struct {
	Info               spec.Info
	Error, Declaration string
	trial.Outcome
}

// marker starts each message's line. The test and the evaluator may print other lines.
const marker = "ffcheck-message "

// A wire sends and receives gobs, one to a line.
type wire struct {
	lines          *bufio.Reader
	out, noise     io.Writer
	sent, received bytes.Buffer
	encoder        *gob.Encoder
	decoder        *gob.Decoder
}

func newWire(in io.Reader, out, noise io.Writer) *wire {
	w := &wire{lines: bufio.NewReaderSize(in, 1<<16), out: out, noise: noise}
	w.encoder, w.decoder = gob.NewEncoder(&w.sent), gob.NewDecoder(&w.received)
	return w
}

func (w *wire) send(message any) error {
	w.sent.Reset()
	if err := w.encoder.Encode(message); err != nil {
		return err
	}
	_, err := w.out.Write(append(base64.StdEncoding.AppendEncode([]byte("\n"+marker), w.sent.Bytes()), '\n'))
	return err
}

func (w *wire) receive(message any) error {
	for {
		line, err := w.lines.ReadSlice('\n')
		encoded, ours := bytes.CutPrefix(line, []byte(marker))
		if ours && err == bufio.ErrBufferFull {
			encoded = bytes.Clone(encoded)
			line, err = w.lines.ReadBytes('\n')
			encoded = append(encoded, line...)
		}
		switch {
		case err != nil && err != bufio.ErrBufferFull:
			return err
		case ours:
			if _, err := w.received.ReadFrom(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(encoded))); err != nil {
				return err
			}
			return w.decoder.Decode(message)
		case len(line) > 1:
			w.noise.Write(line)
		}
	}
}
