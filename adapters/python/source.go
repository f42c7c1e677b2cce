// Package python holds the source of the Python module ffcheck, so that the command can carry the engines' harnesses.
package python

import (
	"embed"
	"io/fs"
)

//go:embed __main__.py ffcheck/*.py ffcheck/engines/*.py
var source embed.FS

// Source returns a Python application, to be run as a folder or a zip file. Its layout is not part of the API.
func Source() fs.FS { return source }
