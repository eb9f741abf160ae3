// Package nesting bounds the depth of JSON before anything decodes it.
package nesting

import (
	"bytes"
	"fmt"
)

// Check returns an error if more than limit arrays and objects are open at any
// point of data, which need not be valid. It allocates only to refuse.
func Check(data []byte, limit int) error {
	if bytes.Count(data, []byte("{"))+bytes.Count(data, []byte("[")) <= limit {
		return nil
	}
	depth, inString := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			inString = !inString
		case inString:
			if c == '\\' {
				i++
			}
		case c == '}' || c == ']':
			depth--
		case c == '{' || c == '[':
			if depth++; depth > limit {
				return fmt.Errorf("nested more than %d deep", limit)
			}
		}
	}
	return nil
}
