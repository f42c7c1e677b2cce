// Package props checks that an evaluator computes what the definition says.
//
// [Run] makes a subtest of each property. Someone who has only a function is plugged in like this:
//
//	func TestConformance(t *testing.T) {
//		props.Run(t, spec.GraphFunc(spec.Info{Name: "mine"}, evaluate))
//	}
//
// The properties check values (each activation, random and exact networks, and large ones), that order
// does not matter, that networks compose, that no state passes between calls, and that invalid networks
// are rejected. Every answer is judged by an acceptance interval, so there is no tolerance to set.
// Each bug is reported once, as the smallest case that shows it.
//
// [Config] runs the same engine outside a test, and a [Judge] checks networks of your own, inside rapid.Check.
package props
