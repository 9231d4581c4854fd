"""`driftline figures`: the report again from the results last published, whatever has changed."""

from dataclasses import replace

from driftline.errors import InputError
from driftline.store.tasks import Graph
from driftline.workflow.graph.builder import Builder
from driftline.workflow.graph.drawing import add_drawing
from driftline.workflow.publish import publish, read_provenance
from driftline.workflow.workspace import Workspace

DRAWING = ":tables", ":figures", ":report", ":index"
# Steps as earlier versions named them. Only redrawing calls a step that a stored graph names.
RENAMED = {
    "driftline.steps.": "driftline.workflow.steps.",
    ":survey": ":validate",
    ":portrait": ":diagnostics",
    ".gap:gap": ".placeholder:placeholder",
}


def redraw(workspace: Workspace) -> None:
    provenance = read_provenance(workspace.results)
    graph = Graph.from_json(provenance["graph"]) if provenance else Graph()
    lacking = (task for name, task in graph.tasks.items() if name not in graph.results)
    if not provenance or any(task.step.endswith((":train", ":stack")) for task in lacking):
        raise InputError(f"{workspace.results} holds no results. Run the study, or check --out.")
    _rename_steps(graph)
    _split_reports(graph)
    for name in [name for name, task in graph.tasks.items() if task.step.endswith(DRAWING)]:
        graph.results.pop(name, None)
    with workspace.locked(), workspace.keeping_out_gc():
        list(graph.build(workspace.store))
        publish(graph, provenance["timed"], workspace, partial=bool(provenance["also_kept"]))


def _rename_steps(graph: Graph) -> None:
    for old, new in RENAMED.items():
        graph.tasks = {n: replace(t, step=t.step.replace(old, new)) for n, t in graph.tasks.items()}


def _split_reports(graph: Graph) -> None:
    """Release 0.1.0 made a study's tables, figures and page in one task."""
    builder = Builder()
    for name, task in graph.tasks.items():
        if task.step.endswith(":report") and "datasets" in task.inputs:
            builder.prefix = name.rpartition("/")[0]
            add_drawing(builder, task.settings, task.inputs["datasets"])
        else:
            builder.graph.tasks[name] = task
    graph.tasks = builder.graph.tasks
