"""Benchmarks, run by `./dev bench NAME`. docs/benchmarks.md describes their method."""
