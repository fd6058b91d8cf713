"""Each module is run as `python -m benchmarks.NAME DATA_FOLDER`. docs/benchmarks.md has the results."""
