"""Where the workflow and the built-in studies are, in a checkout or an installed package."""

from pathlib import Path

from driftline.errors import InputError, choices

_PACKAGE = Path(__file__).parents[1]
WORKFLOW = _PACKAGE / "assets" if (_PACKAGE / "assets").is_dir() else _PACKAGE.parents[1]

BUILT_IN = {"demo": WORKFLOW / "config.yaml"}
BUILT_IN |= {
    paper: WORKFLOW / f"studies/{paper}.yaml"
    for paper in ("unspc", "spint", "orthoschema", "dactm", "restl", "all")
}


def study_file(name_or_path: str) -> Path:
    path = BUILT_IN.get(name_or_path) or Path(name_or_path).expanduser()
    if not path.is_file():
        nearby = [str(file) for file in path.parent.glob("*.y*ml")]
        known = choices(name_or_path, [*BUILT_IN, *nearby])
        raise InputError(f"'{name_or_path}' is neither a built-in study nor a file. {known}")
    return path
