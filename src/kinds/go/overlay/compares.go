// Takes the place of the empty compare hooks in Go's package internal/fuzz. A call into C for each
// compare would be slow, so they are recorded here, and the engine reads them after the input.

package fuzz

import (
	"reflect"
	"unsafe"
)

// These repeat src/engine/entry/pull.h and src/engine/feedback/cmp_trace.h.
const (
	compareVariable = 0
	compareConstant = 1
	compareText     = 4
	textMaxBytes    = 64
)

type pulledCompare struct {
	a, b        uint64
	site        uint32
	width, kind uint8
}

type textPair struct {
	size   [2]uint8
	bytes  [2][textMaxBytes]byte
	search bool
}

var (
	compares  [1 << 17]pulledCompare
	texts     [1 << 12]textPair
	textCount uint

	// The program's constants lie between its code and its variables.
	codeAddress = reflect.ValueOf(fuzzgateList).Pointer()
)

//go:linkname libfuzzerTraceCmp1 runtime.libfuzzerTraceCmp1
//go:linkname libfuzzerTraceCmp2 runtime.libfuzzerTraceCmp2
//go:linkname libfuzzerTraceCmp4 runtime.libfuzzerTraceCmp4
//go:linkname libfuzzerTraceCmp8 runtime.libfuzzerTraceCmp8
//go:linkname libfuzzerTraceConstCmp1 runtime.libfuzzerTraceConstCmp1
//go:linkname libfuzzerTraceConstCmp2 runtime.libfuzzerTraceConstCmp2
//go:linkname libfuzzerTraceConstCmp4 runtime.libfuzzerTraceConstCmp4
//go:linkname libfuzzerTraceConstCmp8 runtime.libfuzzerTraceConstCmp8
//go:linkname libfuzzerHookStrCmp runtime.libfuzzerHookStrCmp
//go:linkname libfuzzerHookEqualFold runtime.libfuzzerHookEqualFold

func libfuzzerTraceCmp1(a, b uint8, site uint) {
	record(uint64(a), uint64(b), site, 1, compareVariable)
}
func libfuzzerTraceCmp2(a, b uint16, site uint) {
	record(uint64(a), uint64(b), site, 2, compareVariable)
}
func libfuzzerTraceCmp4(a, b uint32, site uint) {
	record(uint64(a), uint64(b), site, 4, compareVariable)
}
func libfuzzerTraceCmp8(a, b uint64, site uint) { record(a, b, site, 8, compareVariable) }

func libfuzzerTraceConstCmp1(b, a uint8, site uint)  { recordConstant(uint64(a), uint64(b), site, 1) }
func libfuzzerTraceConstCmp2(b, a uint16, site uint) { recordConstant(uint64(a), uint64(b), site, 2) }
func libfuzzerTraceConstCmp4(b, a uint32, site uint) { recordConstant(uint64(a), uint64(b), site, 4) }
func libfuzzerTraceConstCmp8(b, a uint64, site uint) { recordConstant(a, b, site, 8) }

func libfuzzerHookEqualFold(a, b string, site uint) { libfuzzerHookStrCmp(a, b, site) }

// Goroutines may race here, which at worst loses a compare.
//
//go:norace
func record(a, b uint64, site uint, width, kind uint8) {
	if count := exchange.compareCount; count < exchange.compareLimit {
		compares[count%uint(len(compares))] = pulledCompare{a, b, uint32(site), width, kind}
		exchange.compareCount = count + 1
	}
}

// The compiler names a site by its place in the source, which the cases of a switch share, and so
// do all the inlined copies of a function such as strings.HasPrefix. The constant tells them apart.
func recordConstant(value, constant uint64, site uint, width uint8) {
	record(value, constant, site^uint(constant*0x9e3779b97f4a7c15>>32), width, compareConstant)
}

//go:norace
func libfuzzerHookStrCmp(a, b string, site uint) {
	if exchange.compareCount < exchange.compareLimit {
		recordText(a, b, site)
	}
}

func isConstant(text string) bool {
	address := *(*uintptr)(unsafe.Pointer(&text))
	return address >= codeAddress && address < uintptr(unsafe.Pointer(&exchange))
}

//go:norace
func recordText(a, b string, site uint) {
	index := textCount
	if index >= uint(len(texts)) {
		return
	}
	textCount = index + 1
	// The runtime takes every string of one byte from a table among the constants.
	if len(a) > 1 && isConstant(a) {
		a, b = b, a
	}
	for i := 0; len(b) > 1 && i < len(b) && i < textMaxBytes && isConstant(b); i++ {
		site = site*31 + uint(b[i])
	}
	unequal := uint64(0)
	if a != b {
		unequal = 1
	}
	// Of long strings, the part around the first difference is what matters.
	const step = textMaxBytes / 2
	for unequal == 1 && len(a) > textMaxBytes && len(b) > textMaxBytes && a[:step] == b[:step] {
		a, b = a[step:], b[step:]
	}
	pair := &texts[index]
	pair.size[0] = uint8(copy(pair.bytes[0][:], a))
	pair.size[1] = uint8(copy(pair.bytes[1][:], b))
	record(uint64(index), unequal, site, 1, compareText)
}
