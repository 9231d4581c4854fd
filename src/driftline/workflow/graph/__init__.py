"""The expansion of a study into a graph of tasks. Nothing here imports torch."""
