"""Benchmarks of fuzzgate against its peers. docs/benchmarks.md gives the method."""
