"""The loop, and the jobs, suites and stored results around it."""
