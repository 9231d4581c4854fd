"""The functions that tasks call. Each reads stored objects and writes one, at `out`.

A step is keyed on every module that it can reach, so each has a module of its own.
"""
