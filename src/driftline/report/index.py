"""One page over several studies' reports."""

from collections import Counter
from typing import Any

from driftline.report.page import render_page


def render_index(name: str, studies: dict[str, dict[str, Any]], left_out: dict[str, str]) -> str:
    """From each study's contents."""
    verdicts = {
        study: Counter(claim["verdict"] for claim in listed["claims"])
        for study, listed in studies.items()
    }
    return render_page("index", name=name, studies=studies, verdicts=verdicts, left_out=left_out)
