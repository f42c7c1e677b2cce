// Package layout has only tests. They hold the packages to the layout in docs/architecture.md.
package layout
