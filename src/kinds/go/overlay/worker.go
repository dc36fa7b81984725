// Added to Go's package internal/fuzz. It makes a fuzz worker take its inputs from fuzzgate's engine.

package fuzz

import (
	"os"
	"os/signal"
	"reflect"
	"runtime"
	"syscall"
	"unsafe"
)

// This repeats struct pull_exchange of src/engine/entry/pull.h.
var exchange struct {
	counters                      *byte
	counterCount                  int
	compares                      *pulledCompare
	texts                         *textPair
	compareCapacity, textCapacity int

	compareCount      uint
	failure, rejected uint64

	data         *byte
	size         int
	compareLimit uint
	mustReport   uint64
}

// Go's runtime calls C in the same way, and so this package needs no run of cgo.
//
//go:cgo_import_static fuzzgate_pull
//go:linkname fuzzgatePull fuzzgate_pull
var fuzzgatePull byte

//go:linkname cgocall runtime.cgocall
func cgocall(function, argument unsafe.Pointer) int32

const (
	// With the little that most tests keep, the collector would run after every 4 MiB.
	ballastBytes = 16 << 20
	keyFrames    = 16
	stacksBytes  = 1 << 17
)

var (
	ballast []byte
	stderr  = os.Stderr // the test may replace that

	firstFailure, lastFailure uint64
	report                    string // of the last input that failed
)

// FuzzgateNoteFailure is called wherever the running input fails its test. For a panic, that is
// above the frames that raised it.
//
//go:norace
func FuzzgateNoteFailure() {
	var frames [keyFrames]uintptr
	lastFailure = 0
	for _, frame := range frames[:runtime.Callers(3, frames[:])] {
		lastFailure = (lastFailure ^ uint64(frame-codeAddress)) * 0x9e3779b97f4a7c15
		lastFailure ^= lastFailure >> 32
	}
	if firstFailure == 0 {
		firstFailure = lastFailure
	}
}

// printStacks answers the fork server, which asks where an input hangs.
func printStacks(asked chan os.Signal) {
	for range asked {
		stacks := make([]byte, stacksBytes)
		stderr.WriteString("\nan input is still running:\n\n" + string(stacks[:runtime.Stack(stacks, true)]))
		signal.Ignore(syscall.SIGXCPU)
	}
}

// fuzzgateServe never returns. Each call of run makes a new testing.T, and runs inputs with it.
//
//go:norace
func fuzzgateServe(run func(CorpusEntry) error) {
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGXCPU)
	signal.Reset(os.Interrupt)
	go printStacks(asked)
	ballast = make([]byte, ballastBytes)
	exchange.counters, exchange.counterCount = &coverage()[0], len(coverage())
	exchange.compares, exchange.compareCapacity = &compares[0], len(compares)
	exchange.texts, exchange.textCapacity = &texts[0], len(texts)
	for entry := (CorpusEntry{Values: []any{false}}); ; {
		if err := run(entry); err != nil {
			report, exchange.failure = err.Error(), (firstFailure*3+lastFailure)|1
		}
	}
}

// FuzzgateNext tells the engine how the last input has ended, and sets the arguments to the next.
//
//go:norace
func FuzzgateNext(arguments []reflect.Value) {
	for {
		cgocall(unsafe.Pointer(&fuzzgatePull), unsafe.Pointer(&exchange))
		if exchange.mustReport != 0 {
			stderr.WriteString("\n" + report)
			syscall.Exit(1)
		}
		exchange.compareCount, textCount = 0, 0
		exchange.failure, exchange.rejected, firstFailure = 0, 0, 0
		if setArguments(arguments, unsafe.Slice(exchange.data, exchange.size)) {
			return
		}
		exchange.rejected = 1
	}
}
