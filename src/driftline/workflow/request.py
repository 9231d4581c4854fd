"""What Snakemake's config asks for: a study, and how to run it. This reads no recording."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from driftline.config.load import Config, StudyFile, files_of, load_collection, load_datasets
from driftline.config.locate import study_file
from driftline.config.rehearsal import SUFFIX
from driftline.errors import InputError, about
from driftline.sources.local import matches
from driftline.workflow import cluster
from driftline.workflow.graph.builder import rule_word
from driftline.workflow.graph.expand import Device, Expansion, expand_file
from driftline.workflow.workspace import PROVENANCE, WORK

# The other keys are the study's. `driven` says that `driftline run` holds the locks, and reports.
OPTIONS = "study", "out", "only", "rehearse", "driven", *cluster.SETTINGS
YES = "true", "yes", "on", "1"


class Request:
    def __init__(self, config: Mapping[str, Any], file: str, typed: Mapping[str, Any]) -> None:
        """`config` is a `--configfile`, if there is one, with what was `typed` after `--config`.

        The file is read again, since Snakemake would take the name 0824 for a number.
        """
        self.config, self.rehearse = config, str(config.get("rehearse")).lower() in YES
        self.only = str(config.get("only", "")).replace(",", " ").split()
        self.overrides = {key: value for key, value in config.items() if key not in OPTIONS}
        self.file: StudyFile = study_file(str(config.get("study", "demo")))
        if "study" not in config and file:
            self.file = Path(file)
            self.overrides = {key: typed[key] for key in self.overrides if key in typed}
        elif "study" not in config and config.keys() & {"data", "datasets", "studies"}:
            self.file, self.overrides = Config(self.overrides), {}
        with about(self.file):
            self.collection = load_collection(self.file)
            paths = files_of(self.collection, self.file.parent) if self.collection else [self.file]
            self.studies = [s for p in paths for s in load_datasets(p, self.overrides).values()]

        self.name = (self.collection or self.studies[0]).name + SUFFIX * self.rehearse
        out = Path(str(config.get("out", "results")))
        # Snakemake reads braces as a wildcard, so it reaches such a name's folders through links.
        self.alias = "." + self.name.replace("{", "(") if "{" in self.name else self.name
        self.results, self.work = str(out / self.alias), str(out / WORK / self.alias)
        if "{" in self.results:
            raise InputError(f"Snakemake would read {out} as a wildcard. Drop the braces.")
        self.page = "index.html" if self.collection else "report.html"
        self.beside_page = ["claims.csv"] if self.collection else ["timings.csv", "contents.json"]
        self.beside_page.append(PROVENANCE)
        listed = [name for study in self.studies for entry in study.methods for name in entry]
        self.methods = [*dict.fromkeys(rule_word(name.lower()) for name in self.only or listed)]

    def expand(self, pick_device: Callable[[str], Device]) -> Expansion:
        return expand_file(self.file, self.only, self.overrides, self.rehearse, pick_device)

    def data_files(self) -> Iterator[Path]:
        """Those that it names, which need not exist yet, and those that its patterns match."""
        for study in [] if self.rehearse else self.studies:
            for recordings in filter(None, (study.data, study.data.transfer_to)):
                for pattern in recordings.files:
                    yield from [] if "*" in pattern else [Path(study.folder, pattern)]
                    with suppress(InputError):
                        yield from matches(pattern, Path(study.folder))
