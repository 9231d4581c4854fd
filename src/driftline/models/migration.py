"""Models of format 1, as today's classes have them.

That format named its arrays by hand. Only methods that decode bin by bin are here, since no other's
stored model is ever run again: a study that lacks a result trains its model anew.
"""

import re
from collections.abc import Callable
from typing import Any

from driftline.bundle import Array, Bundle
from driftline.models.storage import FORMAT, to_bundle

Fields = dict[str, Any]
LSTM = {r"lstm\.input$": "lstm.weight_ih", r"lstm\.state$": "lstm.weight_hh", r"^out\.": "head."}
LSTM |= {"input_bias": "bias_ih", "state_bias": "bias_hh"}


def upgraded(method: str, model: Bundle) -> Bundle:
    """This method's stored model in the present format, whichever it was written in."""
    if FORMAT.items() <= model.info.items():
        return model
    fields = {"labels": _labels(model)}
    fields |= {"inputs": _inputs(model)} if "input_centre" in model.arrays else {}
    for name in model.arrays.keys() & {"filter", "filters"}:
        coefficients = model.arrays[name]
        fields["filter"] = {"coefficients": coefficients.reshape(-1, *coefficients.shape[-2:])}
    return to_bundle(fields | OWN_FIELDS.get(method, lambda _: {})(model))


def _labels(old: Bundle) -> Fields:
    names = old.info.get("tasks", [""])
    tasks = [old.inner(f"task{i}") for i in range(len(names))] if "tasks" in old.info else [old]
    scalers = [
        {
            "robust": False,
            "centre": each.arrays["label_centre"],
            "scale": each.arrays["label_scale"],
        }
        for each in tasks
    ]
    return {"names": names, "are_classes": old.info.get("are_classes", [False]), "scalers": scalers}


def _inputs(old: Bundle, **options: Any) -> Fields:
    robust = "plain_z_scores" not in old.info and old.info.get("standardise", True)
    scaler = {"centre": old.arrays["input_centre"], "scale": old.arrays["input_scale"]}
    scaler = scaler if old.info.get("standardise", True) else {}
    return _channels(old) | {"scaler": {"robust": robust, **scaler, **options}}


def _rates(old: Bundle, square_root: bool = False) -> Fields:
    scaler = {
        "robust": False,
        "centre": old.arrays["rate_floor"],
        "scale": 1 / old.arrays["rate_gain"],
    }
    return _channels(old) | {"scaler": scaler, "square_root": square_root}


def _channels(old: Bundle) -> Fields:
    return {key: old.info[key] for key in ("channels", "smoothing")}


def _perceptron(old: Bundle, prefix: str = "", module: str = "") -> dict[str, Array]:
    last = old.info[f"{prefix}layers"] - 1
    return {
        f"{module}{f'hidden.{i}' if i < last else 'head'}.{kind}": old.arrays[f"{prefix}{kind}_{i}"]
        for i in range(last + 1)
        for kind in ("weight", "bias")
    }


def _layers(old: Bundle, renamed: dict[str, str]) -> dict[str, Array]:
    """A ReLU now has its own place between numbered layers."""
    weights = {}
    for key in (key for key in old.arrays if key.startswith("layers/")):
        name = re.sub(r"\.(\d)\.", lambda at: f".{2 * int(at[1])}.", key.removeprefix("layers/"))
        for pattern, replacement in renamed.items():
            name = re.sub(pattern, replacement, name)
        weights[name] = old.arrays[key]
    return weights


def _static(old: Bundle) -> Fields:
    hidden = [old.arrays[f"bias_{i}"].shape[2] for i in range(old.info["layers"] - 1)]
    return {"weights": _perceptron(old), "hidden": hidden, "dropout": old.info["dropout"]}


def _cyclegan(old: Bundle, square_root: bool = False) -> Fields:
    if "new_day" not in old.info:
        return {}
    days = {
        "new_day": _rates(old.inner("new_day"), square_root),
        "source": _rates(old, square_root),
    }
    return {"aligner": days | {"weights": _perceptron(old)}}


def _adan(old: Bundle) -> Fields:
    weights = _perceptron(old, "encoder_", "autoencoder.encoder.")
    weights |= _perceptron(old, "decoder_", "autoencoder.decoder.")
    if is_aligned := "generator_layers" in old.info:
        weights |= _perceptron(old, "generator_", "generator.")
    latents = old.arrays["decoder_weight_0"].shape[1]
    return {"inputs": _rates(old), "weights": weights, "latents": latents, "is_aligned": is_aligned}


def _rnn(old: Bundle) -> Fields:
    weights = _layers(old, LSTM)
    return {"weights": weights, "settings": {"width": weights["head.weight"].shape[1]}}


def _steady(old: Bundle) -> Fields:
    weights = _layers(old, LSTM) | {"source.whitening": old.arrays["whitener"]}
    weights |= {f"source.{name}": old.arrays[name] for name in ("state_mean", "tuning")}
    settings = {"width": weights["head.weight"].shape[1], "networks": old.info["networks"]}
    settings["read_in"] = weights["read_in.weight"].shape[2]
    inputs = _inputs(old, floor=1.0, unit_variance=True)
    inputs |= {"square_root": True, "between_trials": True}
    aligner = _cyclegan(old.inner("aligner"), square_root=True) if "aligner" in old.info else {}
    fields = {"inputs": inputs, "weights": weights, "settings": settings, "crop": old.info["crop"]}
    return fields | aligner


def _spint(old: Bundle) -> Fields:
    weights = _layers(old, {r"^out\.": "head.", r"key\.weight": "key"})
    settings = {key: old.info[key] for key in ("identity", "heads", "trial_points", "standardise")}
    settings["width"], settings["feed_forward"] = weights["widen.weight"].shape[1:]
    settings["chunks"] = old.info["chunks"]
    identities = {key: old.arrays[key] for key in old.arrays.keys() & {"identities"}}
    return {"weights": weights, "settings": settings, "window": old.info["window"]} | identities


def _ndt2(old: Bundle) -> Fields:
    renamed = {r"^(encoder|decoder)(\d+)": r"\1.\2", r"^behaviour\.": "behaviour_block."}
    renamed |= {"^blank": "mask_token", "^question": "behaviour_token"}
    weights = _layers(old, renamed | {"^log_rates": "rates", r"^out\.": "head."})
    weights.pop("source_day", None)
    settings = {"heads": old.info["heads"]}
    settings["width"], settings["patch"] = weights["rates.weight"].shape[1:]
    for side in "encoder", "decoder":
        settings[f"{side}_layers"] = sum(bool(re.match(rf"{side}.*mix.bias", k)) for k in weights)
    return {"weights": weights, "settings": settings, "window": weights["time"].shape[1]}


def _lfads(old: Bundle) -> Fields:
    renamed = {"^(forward|backward)": r"\1_encoder", "^start": "initial_state"}
    weights = _layers(old, renamed | {"^nudge": "inferred_input"})
    settings = {"state_taps": old.info["state_taps"], "read_in": weights["read_in.bias"].shape[2]}
    settings["width"], settings["latent_factors"] = weights["factors.weight"].shape[1:]
    settings["inferred_inputs"] = weights["generator.input.weight"].shape[1]
    fields = {"weights": weights, "settings": settings, "window": old.info["window"]}
    return fields | {"is_aligned": "aligner.0.weight" in weights}


OWN_FIELDS: dict[str, Callable[[Bundle], Fields]] = {
    **dict.fromkeys("static renorm oracle rpd unspc wdgrl dadcf lfda sesa".split(), _static),  # noqa: SIM905
    **dict.fromkeys(["steady", "steady-unspc", "steady-cyclegan"], _steady),
    **dict.fromkeys(["lfads", "nomad"], _lfads),
    "cyclegan": _cyclegan,
    "adan": _adan,
    "rnn": _rnn,
    "spint": _spint,
    "ndt2": _ndt2,
    "kalman": lambda old: old.arrays | old.info | {"transition": old.arrays["carry"]},
    "stabiliser": lambda old: {key: old.arrays[key] for key in ("loadings", "projection")},
    "rrr": lambda old: {"directions": old.arrays["directions"], "rank": old.info.get("rank")},
}
