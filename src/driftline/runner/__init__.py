"""Holds only `stored`, a public import path."""
