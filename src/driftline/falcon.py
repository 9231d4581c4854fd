"""A study's stored decoders, as the `BCIDecoder` that FALCON's evaluator runs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from driftline.bundle import Array
from driftline.errors import InputError, choices
from driftline.extras import require_extra
from driftline.results.decoders import StoredDecoder, stored_decoders

require_extra("falcon")

from falcon_challenge.config import H1_NEW_TO_OLD, FalconConfig, FalconTask  # noqa: E402
from falcon_challenge.interface import BCIDecoder  # noqa: E402

# H1's evaluator names a file as in S3_set_1, where S3 is its day.
H1_DAYS = {old.split("_")[0]: new.partition("T")[0] for new, old in H1_NEW_TO_OLD.items()}


class FalconDecoder(BCIDecoder):  # type: ignore[misc]
    """Each file is decoded by the model that the study made for its day."""

    def __init__(
        self,
        results: Path | str,
        task: str,
        method: str,
        *,
        seed: int = 0,
        batch_size: int = 1,
        **which: str,
    ) -> None:
        """`task` is m1, m2 or h1. `which` may name the dataset, variant, access and target."""
        super().__init__(FalconConfig(task=FalconTask[task]), batch_size)
        decoders, self._seed = stored_decoders(results, method, **which), seed
        self._by_day = {each.date.replace("-", ""): each for each in decoders.values()}
        example = next(iter(self._by_day.values()))
        if len(example.channels) != self._task_config.n_channels or round(example.bin_s, 4) != 0.02:
            raise InputError(f"{results}: these decoders were not made on FALCON {task}'s bins.")
        if seed not in range(example.seeds):
            raise InputError(f"{results}: its seeds are 0 to {example.seeds - 1}.")

    def reset(self, dataset_tags: Sequence[Path | str] = ()) -> None:
        self._steps = [self._decoder_for(Path(tag)).stream() for tag in dataset_tags]

    def predict(self, neural_observations: Array) -> Array:
        pairs = zip(self._steps, neural_observations, strict=False)  # A short batch is padded.
        return np.stack([step(counts)[self._seed] for step, counts in pairs])

    def on_done(self, dones: Array) -> None:
        """Decoding is continuous, so the ends of trials play no part."""

    def _decoder_for(self, file: Path) -> StoredDecoder:
        words = self._task_config.hash_dataset(file).split("_")
        day = H1_DAYS.get(words[0], words[-1])
        if day not in self._by_day:
            raise InputError(
                f"{file.name}: there is no decoder for {day}. {choices(day, self._by_day)}"
            )
        return self._by_day[day]
