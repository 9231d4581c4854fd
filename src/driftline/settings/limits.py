"""Far above any paper's sizes. More is a typing slip, which would exhaust memory or time."""

WIDTH = {"ge": 1, "le": 4096}
DEPTH = {"ge": 1, "le": 32}
BATCH = {"ge": 1, "le": 65_536}  # bins
SEQUENCES = {"ge": 1, "le": 4096}  # crops or trials in a batch
STEPS = {"ge": 1, "le": 10_000_000}
EPOCHS = {"ge": 1, "le": 100_000}
LONGEST = {"gt": 0, "le": 60_000}  # ms that are read at once
DURATION = {"gt": 0, "le": 1_000_000}  # seconds
