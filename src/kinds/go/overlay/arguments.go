// Added to Go's package internal/fuzz. It reads the flat form that src/kinds/go/flat.h describes.
// It calls no instrumented package, whose edges would count as the test's.

package fuzz

import (
	"reflect"
	"unsafe"
)

const (
	flatMark    = 0xf8
	flatEnd     = 0x1e
	flatLiteral = 0x1d
)

var unescaped []byte

func isText(argument reflect.Value) bool {
	return argument.Kind() == reflect.String || argument.Kind() == reflect.Slice
}

// setNumber returns the rest of the input.
func setNumber(argument reflect.Value, flat []byte) []byte {
	var bits [8]byte
	size := argument.Type().Size()
	flat = flat[copy(bits[:size], flat):]
	if argument.Kind() == reflect.Bool {
		bits[0] &= 1
	}
	copy(unsafe.Slice((*byte)(argument.Addr().UnsafePointer()), size), bits[:])
	return flat
}

// The conversions give a slice the capacity that it has when `go test` reads it from a file, so
// that slicing past its length fails alike in both.
func setText(argument reflect.Value, text []byte) {
	if argument.Kind() == reflect.String {
		argument.SetString(string(text))
	} else {
		argument.SetBytes([]byte(*(*string)(unsafe.Pointer(&text))))
	}
}

// cutText leaves the first text in unescaped.
func cutText(flat []byte) (rest []byte, found bool) {
	unescaped = unescaped[:0]
	for at := 0; at+1 < len(flat); at++ {
		if flat[at] == flatMark && flat[at+1] == flatEnd {
			return flat[at+2:], true
		}
		unescaped = append(unescaped, flat[at])
		if flat[at] == flatMark && flat[at+1] == flatLiteral {
			at++
		}
	}
	return nil, false
}

// setArguments returns false if the input has too few texts.
func setArguments(arguments []reflect.Value, flat []byte) (found bool) {
	last := -1
	for i, argument := range arguments {
		if isText(argument) {
			last = i
		} else {
			flat = setNumber(argument, flat)
		}
	}
	for i, argument := range arguments {
		if i == last {
			setText(argument, flat)
		} else if isText(argument) {
			if flat, found = cutText(flat); !found {
				return false
			}
			setText(argument, unescaped)
		}
	}
	return true
}
