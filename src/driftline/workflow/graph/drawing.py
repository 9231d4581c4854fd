"""The tasks that turn scores into tables, figures and a page, each from only what it needs."""

from typing import Any

from driftline.workflow.graph.builder import Builder

SECONDS_A_TARGET = {"tables": 0.3, "data": 0.2, "scores": 2, "features": 1}
# What each kind of figure reads of a data set; None stands for all of it.
FIGURES = {
    "data": ("survey",),
    "scores": ("survey", "scores", "choices", "weights", "examples"),
    "features": None,
}
TABLES = ("survey", "scores", "choices", "weights")
OF_FEATURES = (
    "tsne-",
    "showcase-",
    "importance",
    "recordings-tsne",
    "features-tsne",
    "made-signals",
)


def add_drawing(builder: Builder, settings: dict[str, Any], datasets: list[dict[str, Any]]) -> None:
    """`settings` has a `name`, the data sets' `descriptions`, and what a paper `published`."""
    study = builder.within()
    targets = sum(len(each["targets"]) for each in settings["descriptions"])
    common = {key: settings[key] for key in ("name", "descriptions")}
    named = common | {"descriptions": [{"name": each["name"]} for each in settings["descriptions"]]}
    tables = builder.add(
        "tables",
        "tables:tables",
        job=("tables", study),
        link="",
        settings=common | {"published": settings["published"]},
        inputs={"datasets": [_only(each, TABLES) for each in datasets]},
        seconds=SECONDS_A_TARGET["tables"] * targets,
    )
    figures = [
        builder.add(
            f"figures/{kind}",
            "figures:figures",
            job=("draw", study, kind),
            link="",
            settings=(named if kind == "data" else common) | {"kind": kind},
            inputs={"datasets": [_only(each, wanted) for each in datasets]},
            seconds=SECONDS_A_TARGET[kind] * targets,
        )
        for kind, wanted in FIGURES.items()
    ]
    builder.add(
        "report",
        "report:report",
        job=("report", study),
        link="",
        settings={"name": settings["name"], "partial": settings.get("partial", False)},
        inputs={"tables": tables, "figures": figures},
    )


def kind_of_figure(file: str, datasets: list[str]) -> str:
    """By its name, which starts with that of its data set if there are several."""
    prefix = max(
        (f"{each}-" for each in datasets if file.startswith(f"{each}-")), key=len, default=""
    )
    own = file.removeprefix(prefix)
    if own.startswith("data."):
        return "data"
    return "features" if own.startswith(OF_FEATURES) else "scores"


def _only(dataset: dict[str, Any], wanted: tuple[str, ...] | None) -> dict[str, Any]:
    if wanted is None:
        return dataset
    examples = [
        {key: each[key] for key in ("predictions", "labels")} for each in dataset["examples"]
    ]
    return {key: (dataset | {"examples": examples})[key] for key in wanted}
