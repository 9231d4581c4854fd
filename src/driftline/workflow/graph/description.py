"""What the report says of a data set's study. Paths stay out, so moving data changes nothing."""

from typing import Any

from driftline.config.ensembles import Ensemble
from driftline.config.runs import Run
from driftline.config.schema import Study
from driftline.config.validation import plain
from driftline.methods.registry import REGISTRY
from driftline.sources.registry import load_data_source


def describe(name: str, study: Study, runs: list[Run], ensembles: list[Ensemble]) -> dict[str, Any]:
    data, others = plain(study.data), study.data.transfer_to
    for each in filter(None, [data, data["transfer_to"]]):
        del each["files"]
        if not each["dates"]:  # So a description equals that in results stored without the key.
            del each["dates"]
    data_sources = map(load_data_source, study.data.source | (others.source if others else {}))
    return {
        "name": name,
        "targets": list(study.data.targets),
        "class_targets": study.data.class_targets,
        "credits": [f"{each.citation}. Licence: {each.licence}." for each in data_sources],
        "settings": {"data": data, "protocol": plain(study.protocol), "seeds": study.seeds},
        "reference": study.reference,
        "showcase": study.showcase,
        "runs": [*map(_run, runs), *map(_ensemble, ensembles)],
    }


def _ensemble(ensemble: Ensemble) -> dict[str, Any]:
    return ensemble.identity | {
        "label": ensemble.label,
        "kind": "listed",
        "base": "",
        "changes": {},
        "candidates": [],
        "summary": "A weighted mean of other runs' predictions",
        "colour": len(REGISTRY),
        "offline": any(run.offline for run in ensemble.members),
        "split": "time",
        "from_description": False,
        "settings": {"members": [run.label for run in ensemble.members]},
    }


def _run(run: Run) -> dict[str, Any]:
    return run.identity | {
        "label": run.label,
        "kind": run.kind,
        "base": run.base,
        "changes": run.changes,
        "candidates": [each.changes for each in run.candidates],
        "summary": run.method.summary,
        "colour": [*REGISTRY, run.name].index(run.name),
        "offline": run.offline,
        "split": run.split,
        "from_description": run.method.from_description,
        "settings": plain(run.start_settings)
        | plain(run.fit_settings)
        | plain(run.adapt_settings)
        | ({"training_days": run.training_days} if run.training_days else {})
        | ({"single_task": True} if run.multi_task != run.method.multi_task else {}),
    }
