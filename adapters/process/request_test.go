package process

import (
	"math"
	"testing"

	"example.com/ffcheck/spec"
)

func TestIntegersAreSentWithoutAPointOrASignedZero(t *testing.T) {
	text, err := marshalRows([][]float64{{-128, math.Copysign(0, -1), 127}, nil}, spec.Int8)
	if string(text) != "[[-128,0,127],[]]" {
		t.Errorf("got %s, %v", text, err)
	}
}
