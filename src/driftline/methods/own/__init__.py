"""Runs a class that a study names: the user's own, or an estimator. See docs/own-method.md."""
