"""A model's dataclass to a file and back."""

from dataclasses import asdict, dataclass, field, replace

import numpy as np
import pytest
from pydantic import ValidationError

from driftline.bundle import Array, Bundle
from driftline.models.storage import from_bundle, to_bundle
from driftline.preprocessing import Preprocessor
from driftline.settings.preprocessing import Exponential, Gaussian, Unsmoothed


@dataclass(frozen=True)
class Inner:
    values: Array
    name: str


@dataclass(frozen=True, kw_only=True)
class Outer:
    inner: Inner
    several: tuple[Inner, ...] = ()
    arrays: tuple[Array, ...] = ()
    weights: dict[str, Array] = field(default_factory=dict)
    widths: tuple[int, ...] = ()
    maybe_array: Array | None = None
    maybe_inner: Inner | None = None
    rate: float | None = None


OUTER = f"{__name__}:Outer"
BARE = Outer(inner=Inner(np.arange(6, dtype=np.float32).reshape(2, 3).T, "first"))
FULL = replace(
    BARE,
    several=(Inner(np.array([True, False]), "a"), Inner(np.zeros((0, 2)), "b")),
    arrays=tuple(np.full(2, index, np.uint8) for index in range(12)),  # "10" sorts before "2"
    weights={"hidden.0.weight": np.array([np.nan, -np.inf])},
    widths=(3, 1),
    maybe_array=np.arange(3),
    maybe_inner=Inner(np.ones(1), "c"),
    rate=0.1,
)


def through_a_file(bundle, folder):
    bundle.save(folder / "model")
    return Bundle.load(folder / "model")


@pytest.mark.parametrize("model", [BARE, FULL], ids=["bare", "full"])
def test_a_model_comes_back_with_its_values_and_types(model, tmp_path):
    restored = from_bundle(OUTER, through_a_file(to_bundle(model), tmp_path))
    np.testing.assert_equal(asdict(restored), asdict(model))
    assert repr(restored) == repr(model)  # which shows classes, tuples and dtypes


def test_an_array_is_named_by_its_path_of_fields():
    assert set(to_bundle(replace(FULL, arrays=FULL.arrays[:1])).arrays) == {
        "inner/values",
        "several/0/values",
        "several/1/values",
        "arrays/0",
        "weights/hidden.0.weight",
        "maybe_array",
        "maybe_inner/values",
    }


@pytest.mark.parametrize("smoothing", [Exponential(tau_ms=70), Gaussian(sd_ms=30), Unsmoothed()])
def test_a_field_of_several_possible_classes_keeps_its_own(smoothing, tmp_path):
    stored = through_a_file(to_bundle(Preprocessor(smoothing=smoothing)), tmp_path)
    assert from_bundle("driftline.preprocessing:Preprocessor", stored).smoothing == smoothing


def test_later_fields_overlay_a_model():
    changes = {"maybe_inner": FULL.maybe_inner, "inner": FULL.several[0]}
    restored = from_bundle(OUTER, to_bundle(BARE) | to_bundle(changes))
    assert repr(restored) == repr(replace(BARE, **changes))


def test_a_missing_array_is_refused():
    with pytest.raises(ValidationError, match=r"inner\.values"):
        from_bundle(OUTER, Bundle({}, to_bundle(BARE).info))
