"""The checks that every method must pass: ours in the test suite, and a user's on request."""
