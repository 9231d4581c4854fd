"""The Wiener filter on the scaled channels themselves."""

from collections.abc import Sequence
from dataclasses import dataclass

from driftline.linear.wiener import WienerFilter
from driftline.methods.interface import Array, Context, Part, Step
from driftline.methods.regressor import Regressor
from driftline.methods.wiener import WienerSettings
from driftline.preprocessing import LabelScaler, Preprocessor, Scaler, populations


@dataclass(frozen=True, kw_only=True)
class WienerModel(Regressor):
    filter: WienerFilter

    def decode(self, x: Array, part: Part, context: Context) -> Array:
        return self.filter(x, part)

    def decode_stream(self, context: Context) -> Step:
        return self.filter.stream()


def fit(source: Sequence[Part], settings: WienerSettings, context: Context) -> WienerModel:
    days = populations(source)[-1]
    inputs, labels = fit_inputs(days, settings), LabelScaler.fit(days)
    fitted = WienerFilter.fit(days, [*map(inputs, days)], [*map(labels, days)], settings)
    return WienerModel(inputs=inputs, labels=labels, filter=fitted)


def fit_inputs(days: Sequence[Part], settings: WienerSettings) -> Preprocessor:
    scaler = Scaler(robust=settings.robust)
    return Preprocessor(smoothing=settings.smoothing, scaler=scaler).fit(days)
