"""The study file: its schema, loading and validation. Nothing here imports torch."""
