// Added to Go's package testing. A new T and its goroutine cost more than most inputs do, so inputs
// share one until an input calls a method of it. Go's own code then ends that T as usual.

package testing

import (
	"internal/fuzz"
	"reflect"
)

var fuzzgateUsed bool

//go:norace
func fuzzgateSetUsed(used bool) { fuzzgateUsed = used }

//go:norace
func fuzzgateIsUsed() bool { return fuzzgateUsed }

func fuzzgateNoteFailure() { fuzz.FuzzgateNoteFailure() }

func fuzzgateIsWorker() bool { return isFuzzWorker != nil && *isFuzzWorker }

// fuzzgateLoop returns what F.Fuzz calls in place of the test's function.
func fuzzgateLoop(test any) func(*T, bool) {
	function := reflect.ValueOf(test)
	arguments := make([]reflect.Value, function.Type().NumIn())
	for i := range arguments {
		arguments[i] = reflect.New(function.Type().In(i)).Elem()
	}
	return func(t *T, _ bool) {
		arguments[0] = reflect.ValueOf(t)
		for fuzzgateSetUsed(false); !fuzzgateIsUsed(); {
			fuzz.FuzzgateNext(arguments[1:])
			function.Call(arguments)
		}
	}
}
