"""Days of reaches in four directions, each with its own units."""

import numpy as np

from support import write_binned

TARGETS = {"direction": {"trial_column": "angle"}, "position": "cursor_pos"}
ANGLES = np.pi / 2 * np.arange(-1, 3)
ORDER = np.r_[0, 0, 0, 1, 2, 1, 3, 2, 1, 3, np.tile([2, 3, 0, 1], 8)][:40]


def write_day(path, day, angles=None, scrambled=(), again=0):
    """Forty 1 s reaches. Each day has its own number of units, with their own tuning."""
    rng, angles = np.random.default_rng(abs(day)), ANGLES[ORDER] if angles is None else angles
    ends = np.column_stack([np.cos(ANGLES[ORDER]), np.sin(ANGLES[ORDER])])
    position = (ends[:, None] * np.linspace(0.2, 1, 20)[:, None]).reshape(-1, 2)
    preferred = rng.uniform(0, 2 * np.pi, 12 + day)
    rng = np.random.default_rng([day, again]) if again else rng  # the same units, another time
    counts = rng.poisson(12 + 9 * position @ [np.cos(preferred), np.sin(preferred)])
    for trial in scrambled:
        position[20 * trial : 20 * trial + 20] = rng.normal(0, 9, (20, 2))
    trials = {"start_time": np.arange(40.0), "stop_time": np.arange(1, 41.0), "angle": angles}
    return write_binned(path, counts, position, day=day, trials=trials)
