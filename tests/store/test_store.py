import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftline.errors import InputError
from driftline.store import digests, tasks
from driftline.store.code import reachable
from driftline.store.digests import Digests, digest_file, digest_value
from driftline.store.objects import Store
from driftline.store.tasks import Graph, Task


def join(out: Path, *, first: Path, second: Path, case: str = "same"):
    content = first.read_bytes() + second.read_bytes()
    out.write_bytes(content.lower() if case == "lower" else content)


def meddle(out: Path, *, first: Path, second: Path):
    join(out, first=first, second=second)
    first.write_text("changed meanwhile")


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


@pytest.fixture
def graph(tmp_path, monkeypatch):
    monkeypatch.setattr(
        tasks, "reachable", lambda *functions, root: {"code": {}}
    )  # These steps are not ours.
    for name in "ab":
        (tmp_path / name).write_text(name)
    step = f"{__name__}:join"
    return Graph(
        {
            "ab": Task(step=step, settings={"case": "lower"}, inputs={"first": "a", "second": "b"}),
            "abb": Task(step=step, inputs={"first": "ab", "second": "b"}),
        },
        {name: str(tmp_path / name) for name in "ab"},
    )


def computed(graph, store):
    graph.results.clear()
    return list(graph.build(store))


@given(st.dictionaries(st.text(), st.integers() | st.text(), min_size=2))
def test_a_digest_ignores_key_order_but_not_swapped_values(settings):
    assert digest_value(dict(reversed(settings.items()))) == digest_value(settings)
    swapped = dict(zip(settings, reversed(settings.values()), strict=True))
    assert (digest_value(swapped) == digest_value(settings)) == (swapped == settings)


def test_work_stops_where_a_change_gives_the_same_bytes(graph, store, tmp_path):
    assert computed(graph, store) == ["ab", "abb"]
    assert computed(graph, store) == []
    (tmp_path / "a").write_text("A")
    assert computed(graph, store) == ["ab"]


def test_swapping_two_inputs_is_a_change(graph, store, tmp_path):
    computed(graph, store)
    (tmp_path / "a").write_text("b")
    (tmp_path / "b").write_text("a")
    assert computed(graph, store) == ["ab", "abb"]
    assert store.path(graph.results["abb"].digest).read_text() == "baa"


def test_an_object_damaged_after_planning_is_not_used(graph, store):
    computed(graph, store)
    path = store.path(graph.results["ab"].digest)
    path.chmod(0o644)
    path.write_text("rot")
    store.path(graph.results.pop("abb").digest).unlink()
    with pytest.raises(InputError, match="ab is damaged"):
        list(graph.build(store))


def test_a_damaged_key_record_is_a_miss(graph, store):
    computed(graph, store)
    (store.keys / graph.results["ab"].key).write_text('{"object": ')
    assert computed(graph, store) == ["ab"]


def test_a_file_that_changes_while_it_is_read_leaves_nothing(graph, store):
    graph.tasks["ab"] = replace(graph.tasks["ab"], step=f"{__name__}:meddle", settings={})
    with pytest.raises(InputError, match="changed while"):
        computed(graph, store)
    assert not [*store.keys.glob("*"), *store.drafts.iterdir()]


def test_code_that_is_edited_under_a_job_leaves_nothing(graph, store, monkeypatch):
    as_first_read = {"code": {"driftline.errors": "another digest"}}
    monkeypatch.setattr(tasks, "reachable", lambda *functions, root: as_first_read)
    with pytest.raises(InputError, match="errors was edited"):
        computed(graph, store)
    assert not list(store.keys.glob("*"))


def test_a_large_file_is_remembered_until_it_changes_even_under_its_old_mtime(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(digests, "SETTLED_NS", -1)
    hashed = []
    monkeypatch.setattr(digests, "digest_file", lambda path: hashed.append(1) or digest_file(path))
    path, memory = tmp_path / "large", Digests(tmp_path / "memory")
    path.write_bytes(bytes(2 << 20))
    first, before = memory.of(path), path.stat()
    assert (memory.of(path), len(hashed)) == (first, 1)
    while path.stat().st_ctime_ns == before.st_ctime_ns:  # until the clock has ticked
        with path.open("r+b") as file:
            file.write(b"x")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert memory.of(path) == digest_file(path) != first


def test_two_writers_of_one_folder_leave_one_object(store, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/chunk").write_text("1")
    stored = set()
    for key in ("one", "two"):
        with store.draft() as draft:
            stored.add(store.put(key, shutil.copytree(tmp_path / "folder", draft), {}))
    assert stored == {store.find("one")} == {path.name for path in store.objects.iterdir()}


def test_reachable_code_follows_imports_and_stops_at_other_methods():
    found = reachable("driftline.methods.unspc.adapt:adapt")
    assert {"driftline.methods.rpd.train", "driftline.preprocessing.scaler"} <= set(found["code"])
    assert not [name for name in found["code"] if "wiener" in name or "registry" in name]
    assert {"python", "torch", "numpy", "scipy", "safetensors"} == set(found["libraries"])
    assert reachable("driftline.workflow.steps.embed:embed")["libraries"]["sklearn"]
