// Added to Go's package internal/fuzz. It lists the counters of each source file, which Go keeps no
// table of, by finding the instructions that address them.

package fuzz

import (
	"runtime"
	"strconv"
	"strings"
	"unsafe"
)

func init() {
	if runtime.GOARCH == "amd64" {
		fuzzgateOwners = listOwners
	}
}

// codeEnd returns the last address of Go's code in a direction, which is 1 or -1.
func codeEnd(direction int) int {
	end := int(codeAddress)
	for step := 1 << 20; step > 0; step /= 2 {
		for runtime.FuncForPC(uintptr(end+direction*step)) != nil {
			end += direction * step
		}
	}
	return end
}

// counterAt returns the counter that a `movzbl distance(%rip)` loads, or -1. Its operands start at at.
func counterAt(code []byte, at int) int {
	if code[at]&0xc7 != 0x05 || code[at-1] != 0xb6 {
		return -1
	}
	distance := int32(uint32(code[at+1]) | uint32(code[at+2])<<8 | uint32(code[at+3])<<16 | uint32(code[at+4])<<24)
	counter := uintptr(unsafe.Pointer(&code[at+5])) + uintptr(distance) - uintptr(unsafe.Pointer(&coverage()[0]))
	if counter >= uintptr(len(coverage())) {
		return -1
	}
	return int(counter)
}

// listOwners writes a line for each file: its path, a tab, and its counters. The test's own code
// counts for no file. What is inlined into it may have no counter, and gets the one before it.
//
//go:nocheckptr
func listOwners(test string) (list []byte) {
	isHarness := func(function *runtime.Func) bool { return strings.Contains(function.Name()+".", "."+test+".") }
	start := codeEnd(-1)
	code := unsafe.Slice((*byte)(unsafe.Pointer(uintptr(start))), codeEnd(1)-start)
	counters, last := map[string][]byte{}, map[string]int{}
	counter, inHarness := -1, false
	add := func(function *runtime.Func, address uintptr) {
		if file, _ := function.FileLine(address); counter >= 0 && last[file] != counter+1 && !isHarness(function) {
			last[file] = counter + 1
			counters[file] = append(strconv.AppendInt(counters[file], int64(counter), 10), ' ')
		}
	}
	var outer *runtime.Func
	for at := 1; at+5 < len(code); at++ {
		address, found := uintptr(start+at), counterAt(code, at)
		if found < 0 && !inHarness {
			continue
		}
		inner := runtime.FuncForPC(address)
		if inner == nil {
			continue
		}
		if outer == nil || inner.Entry() != outer.Entry() {
			outer = runtime.FuncForPC(inner.Entry())
			counter, inHarness = -1, isHarness(outer)
		}
		if found >= 0 {
			counter = found
			add(outer, outer.Entry())
		}
		add(inner, address)
	}
	for file, numbers := range counters {
		list = append(append(append(list, file+"\t"...), numbers...), '\n')
	}
	return list
}
