"""HTML that needs no other file. A template shares its stem with a module, whose key it joins."""

import base64
import json
from pathlib import Path
from typing import Any

import jinja2


def render_page(template: str, /, **content: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda path: base64.b64encode(path.read_bytes()).decode()
    environment.filters["setting"] = as_typed
    return environment.get_template(f"{template}.html").render(content)


def as_typed(value: Any) -> str:
    """A value as a study file would write it, without what is unset."""
    if isinstance(value, dict):
        pairs = [f"{key}: {as_typed(each)}" for key, each in value.items() if each is not None]
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_typed, value)) + "]"
    return value if isinstance(value, str) else json.dumps(value)
