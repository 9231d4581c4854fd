"""The real clients against stand-in servers, with faults. The bytes need not be recordings."""

import hashlib
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import py7zr
import pytest
from support import fetch, source_study
from support.servers import Dandi, Dryad, Host, cut_at, flipped, status, web_page

from driftline.downloads.cache import Cache
from driftline.errors import InputError
from driftline.workflow.graph.expand import expand_file

DAYS = ["20160405", "20160406", "20160407"]
NAMES = [f"sub-J/sub-J_ses-CO-{day}_behavior+ecephys.nwb" for day in DAYS]
FIRST = f"/{NAMES[0]}"
SIZE = 300_000


def noise(seed):
    return np.random.default_rng(seed).bytes(SIZE)


@pytest.fixture
def storage(serve):
    others = {
        f"sub-C/sub-C_ses-CO-2013100{day}_behavior+ecephys.nwb": b"unwanted" for day in range(4)
    }
    return serve(Host, others | {name: noise(seed) for seed, name in enumerate(NAMES)})


@pytest.fixture
def dandi(serve, storage):
    return serve(Dandi, storage, "000688", "0.250122.1735")


@pytest.fixture
def study(dandi, tmp_path):
    return source_study(tmp_path, {"dandi-000688": {"subject": "J"}})


def is_right(paths):
    return [path.read_bytes() for path in paths] == [noise(seed) for seed in range(3)]


def test_only_the_days_wanted_are_fetched_across_pages_and_then_nothing_is(study, dandi, storage):
    assert is_right(fetch(study))
    assert storage.fetched() == NAMES
    dandi.requests.clear()
    other = source_study(
        study.parent, {"dandi-000688": {"subject": "j", "days": ["2016-04-05", "*07"]}}
    )
    assert len(fetch(other)) == 2
    assert (dandi.requests, storage.fetched()) == ([], NAMES)


@pytest.mark.parametrize(
    "faults",
    [
        [status(503), status(500), status(429, Retry_After="0")],
        [cut_at(70_000), cut_at(0), status(502), cut_at(70_000)],
        [flipped],
        [lambda request, reply: (200, {}, b"Service unavailable")],
        [cut_at(70_000), lambda request, reply: (200, {}, noise(0))],  # It ignores the range.
    ],
)
def test_passing_faults_are_outlasted(study, storage, faults):
    storage.faults[FIRST] += faults
    assert is_right(fetch(study))
    assert not storage.faults[FIRST]


def test_the_listing_is_retried(study, dandi):
    dandi.faults["/api/info/"] += [status(503)]
    dandi.faults["/api/dandisets/000688/versions/0.250122.1735/assets/"] += [status(502)]
    assert is_right(fetch(study))


def test_pauses_grow_and_honour_the_server(study, storage, monkeypatch):
    expand_file(study)
    pauses = []
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=pauses.append))
    reset = str(int(time.time()) + 600)
    storage.faults[FIRST] += [
        *[status(503)] * 3,
        status(429, Retry_After="9"),
        status(429, RateLimit_Reset=reset),
    ]
    fetch(study)
    assert pauses == [0.001, 0.002, 0.004, 9, pytest.approx(600, abs=60)]


def test_a_broken_run_resumes_and_the_whole_file_is_verified(study, storage):
    storage.faults[FIRST] += [cut_at(200_000), *[status(503)] * 7]
    with pytest.raises(InputError, match="status 503, in 7 tries") as refusal:
        fetch(study)
    assert "SIGNED" not in str(refusal.value)
    (left,) = expand_file(study).downloads  # The others have arrived.
    part = Cache.default().part(left.path)
    kept = part.stat().st_size
    assert 100_000 < kept == SIZE - Cache.default().bytes_left([left])

    part.write_bytes(bytes(kept))  # dandi-cli 1528: a resumed download was never checksummed
    storage.requests.clear()
    assert is_right(fetch(study))
    assert [request.headers.get("Range") for request in storage.requests] == [
        f"bytes={kept}-",
        None,
    ]


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        (
            [flipped] * 2,
            f"its digest is sha256:.*, not sha256:{hashlib.sha256(noise(0)).hexdigest()}",
        ),
        ([cut_at(0)] * 7, "broke off after 0 of 300,000 bytes"),
        (
            [lambda request, reply: (200, {}, noise(0)[:999])] * 8,
            "offers 999 bytes where 300,000 were listed",
        ),
        ([lambda request, reply: (200, {}, noise(0) * 9)] * 7, "bytes where 300,000 were listed"),
        ([web_page()], "a web page in place of data"),
        ([web_page("application/octet-stream")] * 7, r"it offers \d+ bytes"),
        ([status(404)], "20160405_behavior.ecephys.nwb: .*answered 404"),
    ],
)
def test_a_bad_download_is_an_error_and_never_data(study, storage, faults, message):
    storage.faults[FIRST] += faults
    with pytest.raises(InputError, match=message):
        fetch(study)
    (left,) = expand_file(study).downloads
    assert not Cache.default().path(left.path).exists()


def test_a_missing_asset_is_an_error(study, storage):
    """dandi-cli 817: nothing was fetched, and the exit code was 0."""
    del storage.files[NAMES[1]]
    with pytest.raises(InputError, match=r"has 0 NWB files that match '.*20160406"):
        expand_file(study)


def test_an_unreachable_service_or_unknown_dandiset_is_named(tmp_path, serve, storage):
    study = source_study(tmp_path, {"dandi": {"id": 7}}, {"targets": {"v": "v"}})
    with pytest.raises(InputError, match=r"127.0.0.1:1/info/: no answer.*Check the network"):
        expand_file(study)
    serve(Dandi, storage, "000008", "draft")
    with pytest.raises(InputError, match=r"cannot list dandi/000007/latest.*Check its id"):
        expand_file(study)


def test_a_file_damaged_in_the_cache_is_fetched_again(study, storage):
    first = fetch(study)[0]
    first.write_bytes(noise(9))
    assert is_right(fetch(study))
    assert storage.fetched().count(NAMES[0]) == 2


def test_two_studies_fetch_a_file_once(study, storage):
    expand_file(study)
    with ThreadPoolExecutor() as pool:
        assert all(map(is_right, pool.map(fetch, [study] * 3)))
    assert storage.fetched() == NAMES


def test_a_draft_keeps_to_the_digests_of_its_first_run(serve, storage, tmp_path):
    sessions = {name: f"2016-04-0{9 - index}T09:00:00-05:00" for index, name in enumerate(NAMES)}
    serve(Dandi, storage, "000042", "draft", sessions, sha256=False)
    study = source_study(
        tmp_path, {"dandi": {"id": 42, "pattern": "sub-J/*"}}, {"targets": {"v": "v"}}
    )
    paths = fetch(study)
    assert is_right(paths[::-1])  # by session date, and verified by DANDI's etag
    storage.files[NAMES[0]] = noise(9)
    assert is_right(fetch(study)[::-1])
    paths[-1].unlink()
    with pytest.raises(InputError, match="answered 404"):
        fetch(study)
    Cache.default().listing_file("dandi/000042/latest").unlink()
    assert fetch(study)[-1].read_bytes() == noise(9)


def test_a_listed_path_cannot_leave_the_cache(serve, tmp_path):
    name = "../../../../outside.nwb"
    serve(Dandi, serve(Host, {name: b"x"}), "000042", "draft", {name: "2020-01-01"})
    with pytest.raises(InputError, match="leaves its folder"):
        expand_file(source_study(tmp_path, {"dandi": {"id": 42}}, {"targets": {"v": "v"}}))


def test_too_little_disk_is_refused(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**9))
    with pytest.raises(InputError, match=r"need 4.0 GB, but .* has 1.0 GB free"):
        Cache.default().check_room(4 * 10**9)


# Dryad

MEMBERS = {f"Chewie/x/Chewie_201609{day}_001.mat": noise(day) for day in (27, 28, 29)}
CHEWIE = {"ma-2023": {"subject": "Chewie", "days": ["20160927", "20160929"]}}
ARCHIVE = "Chewie_CO_2016.7z"


def archive(path, members):
    with py7zr.SevenZipFile(path, "w", filters=[{"id": py7zr.FILTER_COPY}]) as file:
        for name, content in members.items():
            file.writestr(content, "placeholder")
            file.files.files_list[-1]["filename"] = name  # It would refuse to write a bad name.
    return path.read_bytes()


@pytest.fixture
def dryad(serve, tmp_path, monkeypatch):
    files = {
        "README.md": b"",
        "Jango_ISO_2015.7z": b"4 GB",
        ARCHIVE: archive(tmp_path / "a.7z", MEMBERS),
    }
    monkeypatch.setenv("DRYAD_CLIENT_ID", Dryad.ID)
    monkeypatch.setenv("DRYAD_CLIENT_SECRET", Dryad.SECRET + "\n")
    return serve(Dryad, serve(Host, files))


def test_dryad_gives_the_pinned_version_and_only_the_days_wanted_are_unpacked(
    dryad, tmp_path, monkeypatch
):
    dryad.storage.faults[f"/{ARCHIVE}"] += [cut_at(100_000)]
    study = source_study(tmp_path, CHEWIE)
    paths = fetch(study)
    assert [path.read_bytes() for path in paths] == [noise(27), noise(29)]
    assert sorted(paths[0].parent.iterdir()) == paths
    assert set(dryad.storage.fetched()) == {ARCHIVE}
    assert Dryad.TOKEN not in str(dryad.storage.requests)

    monkeypatch.delenv("DRYAD_CLIENT_SECRET")
    dryad.requests.clear()
    assert (
        len(fetch(source_study(tmp_path, {"ma-2023": {"subject": "chewie", "days": "201609[2]*"}})))
        == 3
    )
    (paths[0].parents[1] / ARCHIVE).unlink()
    assert fetch(source_study(tmp_path, CHEWIE)) == paths
    assert dryad.requests == []


def test_without_credentials_the_steps_come_before_any_request(dryad, tmp_path, monkeypatch):
    monkeypatch.delenv("DRYAD_CLIENT_ID")
    with pytest.raises(
        InputError, match=f"(?s)ORCID.*DRYAD_CLIENT_ID.*in a browser.*ma-2023/{ARCHIVE}"
    ):
        expand_file(source_study(tmp_path, CHEWIE))
    assert dryad.requests == []


def test_credentials_go_to_no_other_host(dryad, serve, tmp_path):
    elsewhere, study = serve(Host), source_study(tmp_path, CHEWIE)
    dryad.faults["/oauth/token"] += [status(307, Location=f"{elsewhere.url}/token")]
    with pytest.raises(InputError, match="answered 307"):
        fetch(study)
    assert elsewhere.requests == []

    Cache.default().listing_file("ma-2023").unlink()
    dryad.download_host = elsewhere.url
    with pytest.raises(InputError, match="answered 404"):
        fetch(study)
    assert [request.headers.get("Authorization") for request in elsewhere.requests] == [None]


def test_wrong_credentials_are_refused_without_being_shown(dryad, tmp_path, monkeypatch):
    monkeypatch.setenv("DRYAD_CLIENT_SECRET", "mistyped")
    with pytest.raises(InputError, match=r"answered 401\. Check your credentials") as refusal:
        fetch(source_study(tmp_path, CHEWIE))
    assert "mistyped" not in str(refusal.value)


@pytest.fixture
def by_hand():
    path = Cache.default().path(f"ma-2023/{ARCHIVE}")
    path.parent.mkdir()
    return path


def test_an_archive_downloaded_by_hand_needs_no_network(by_hand, tmp_path):
    archive(tmp_path / ARCHIVE, MEMBERS | {"__MACOSX/._Chewie_20160927_001.mat": b"fork"})
    by_hand.symlink_to(tmp_path / ARCHIVE)
    assert [path.read_bytes() for path in fetch(source_study(tmp_path, CHEWIE))] == [
        noise(27),
        noise(29),
    ]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-99]), "not a whole 7z"),
        (
            lambda path: path.write_bytes(path.read_bytes().replace(noise(29)[:9], bytes(9))),
            "not a whole 7z",
        ),
        (lambda path: path.write_text("<!doctype html>"), "not a whole 7z"),
        (
            lambda path: archive(path, dict([*MEMBERS.items()][:2])),
            "one file named Chewie_20160929.*none",
        ),
        (
            lambda path: archive(path, MEMBERS | {"../../Chewie_20160929_2.mat": b"x"}),
            "outside its folder",
        ),
    ],
)
def test_a_bad_archive_unpacks_nothing(by_hand, tmp_path, spoil, message):
    archive(by_hand, MEMBERS)
    spoil(by_hand)
    with pytest.raises(InputError, match=message):
        fetch(source_study(tmp_path, CHEWIE))
    assert not any(Cache.default().root.rglob("*.mat"))
    assert by_hand.exists()
