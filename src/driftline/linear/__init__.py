"""Ridge regression and linear classifiers, in NumPy."""
