"""Splits, and what each access class grants."""
