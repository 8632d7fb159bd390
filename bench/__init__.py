"""Benchmarks, run by `./dev bench NAME`. docs/performance.md describes their method."""

# Before pyarrow, which would load the system's C++ library; SQLite's ICU needs the environment's.
import sqlite3  # noqa: F401
