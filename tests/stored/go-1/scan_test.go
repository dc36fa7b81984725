package stored

import "testing"

func FuzzScan(f *testing.F) {
	f.Fuzz(func(t *testing.T, text string, limit int) { Scan(text, limit) })
}

func FuzzSeed(f *testing.F) {
	f.Add("long enough", 4)
	f.Fuzz(func(t *testing.T, text string, limit int) {
		if Scan("-"+text, limit) == 1 {
			t.Error("it is over the limit")
		}
	})
}
