"""Benchmarks of clinreview and its peers. Run one with `python -m benchmarks.NAME`."""
