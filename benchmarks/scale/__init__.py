"""Times every page, API call, command and job as a project grows. See `python -m benchmarks.scale --help`."""
