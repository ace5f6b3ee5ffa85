"""Single steps of the benchmark, from files to files."""
