"""Random windows of consecutive bins."""

import numpy as np
from support.tensors import generators

from driftline.conformance.problem import easy_day
from driftline.training import Crops


def test_crops_end_on_chosen_bins_and_never_reach_across_a_gap():
    day, bins = easy_day(0, 40), np.arange(1.0, 41)[:, None]
    crops = Crops([day], [[bins]], [np.isin(np.arange(40), [1, 22, 26, 39])], 3, "cpu")
    drawn = {tuple(each) for each in crops.draw(generators(0, 1), 50)[0][0, ..., 0].tolist()}
    assert drawn == {(0, 1, 2), (0, 26, 27), (38, 39, 40)}
