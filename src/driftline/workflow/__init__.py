"""Running a study: planning its jobs, running them, and publishing their results."""
