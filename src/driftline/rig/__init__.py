"""One decoder as a file, outside any study."""
