"""What the rig refuses, and what it does when the signal fails."""

import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import r2_score
from support import build, driftline_, settings_of, stepped, write_binned, write_study

import driftline
from driftline.bundle import Bundle
from driftline.conformance.problem import tuned_counts
from driftline.dead_channels import Gate, find_dead
from driftline.errors import InputError
from driftline.methods.registry import REGISTRY, load_method
from driftline.part import Part
from driftline.results.decoders import StoredDecoder
from driftline.scoring.decodability import held_out_r2
from driftline.scoring.metrics import is_velocity

BINS, ELECTRODES, DEAD = 800, [*range(1, 13)], [2, 3]
TARGETS = "--target", "cursor_pos", "--velocity-of", "cursor_pos"
CAUSAL = [name for name in REGISTRY if load_method(name).streams]
COUNTS, POSITION = tuned_counts(2, BINS)


def write_day(path, seed, bins=BINS, change=lambda counts: counts, **options):
    counts, position = tuned_counts(seed, bins)
    options = {"electrodes": ELECTRODES, "subject": "Spike", "trials": {}} | options
    return write_binned(path, change(counts), position, day=seed, **options)


def fit(path, out, *options):
    return driftline_("fit", path, *TARGETS, *(options or ("--method", "wiener")), "-o", out)


def decoded(decoder, path):
    said = driftline_("decode", decoder, path, "-o", out := path.with_suffix(".csv"))
    return np.loadtxt(out, delimiter=",", skiprows=1)[:, 1:], said


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rig")
    for name in "wiener", "steady":
        fit(write_day(folder / "day0.nwb", 0), folder / name, *settings_of(name))
    return folder


def as_part(signal, labels=None):
    whole = np.array([[0, len(signal)]])
    channels = tuple(map(str, range(signal.shape[1])))
    return Part(
        signal=signal, channels=channels, bin_s=0.05, segments=whole, windows=whole, labels=labels
    )


# fit


def test_fit_says_what_it_used_and_how_well_that_decodes(tmp_path):
    counts, position = tuned_counts(0, BINS)
    position[100:140] = -32768
    said = fit(
        write_binned(tmp_path / "a.nwb", counts, position, electrodes=ELECTRODES), tmp_path / "d"
    )
    assert "It used 38 s with labels." in said
    assert "42 samples of cursor_pos far outside its own range or speed were ignored" in said
    assert "Without a signal, cursor_pos holds and cursor_pos_velocity is zero." in said
    promised = float(re.search(r"linear model, within each day: cursor_pos ([\d.]+)", said)[1])
    found = r2_score(POSITION, stepped(driftline.load(tmp_path / "d"), COUNTS)[:, :2])
    assert found > 0.85
    assert promised == pytest.approx(found, abs=0.05)


def test_the_quick_model_scores_what_is_there_and_no_more():
    rng = np.random.default_rng(0)
    signal = rng.normal(100, 1, (8000, 30))
    recent = signal[:, :1] + np.roll(signal[:, :1], 1, axis=0)
    labels = recent + rng.normal(0, 2**0.5, recent.shape)  # Half of its variance is noise.
    assert held_out_r2(as_part(signal, labels)) == pytest.approx(0.5, abs=0.03)
    assert held_out_r2(as_part(signal, np.roll(labels, 700))) == pytest.approx(0, abs=0.01)
    drifting = rng.normal(size=(8000, 31)).cumsum(axis=0)
    assert held_out_r2(as_part(drifting[:, 1:], drifting[:, :1])) < 0.05


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bins": 200}, "it has 10 s with labels, and fitting takes at least 30 s"),
        (
            {"change": np.random.default_rng(0).permutation},
            "nothing of 'cursor_pos.*' can be decoded",
        ),
        ({"electrodes": None}, "`adapt` could never match them. Set `fit --match`"),
        ({"electrodes": [1, 1, *range(2, 12)]}, "`adapt` could never match them"),
    ],
)
def test_fit_refuses_what_cannot_make_a_decoder(tmp_path, options, message):
    with pytest.raises(InputError, match=rf"a\.nwb: .*{message}"):
        fit(write_day(tmp_path / "a.nwb", 0, **options), tmp_path / "d")
    assert not (tmp_path / "d").exists()


@pytest.mark.parametrize(
    ("seed", "options", "message"),
    [
        (0, {}, "it holds the same signal as"),
        (1, {"change": lambda counts: 20 * counts}, "its signal is 20 times larger"),
        (1, {"change": np.random.default_rng(0).permutation}, "nothing of"),
        (1, {"bins": 200}, "it has 10 s"),
    ],
)
def test_fit_names_the_one_bad_day_among_several(rig, tmp_path, seed, options, message):
    counts, position = tuned_counts(seed, options.get("bins", BINS))
    counts = options.get("change", np.asarray)(counts)
    bad = write_binned(tmp_path / "bad.nwb", counts, position, day=5, electrodes=ELECTRODES)
    with pytest.raises(InputError, match=rf"bad\.nwb: {message}"):
        driftline_("fit", rig / "day0.nwb", bad, *TARGETS, "-o", tmp_path / "d")


@pytest.mark.parametrize(
    ("name", "access"),
    [
        (name, access)
        for name in CAUSAL
        for access, stage in load_method(name).adapt.items()
        if getattr(stage, "any_channels", False) or (name, access) == ("wiener", "oracle")
    ],
)
def test_a_method_that_is_let_fit_on_unmatched_channels_can_adapt(tmp_path, name, access):
    first, second = (write_day(tmp_path / f"{day}.nwb", day, electrodes=None) for day in (0, 1))
    fit(first, tmp_path / "d", *settings_of(name, access=access))
    driftline_("adapt", tmp_path / "d", second, "-o", tmp_path / "today")
    assert np.isfinite(stepped(driftline.load(tmp_path / "today"), COUNTS[:5])).all()


# adapt and decode


@pytest.mark.parametrize("verb", ["adapt", "decode"])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"subject": "Jango"}, "is of subject Jango, but the decoder of Spike"),
        ({"change": lambda c: 20 * c}, "its signal is 20 times larger than in the decoder's"),
        ({"change": lambda c: np.vstack([c[:500], 20 * c[500:]])}, "3.% of its bins are"),
        ({"change": lambda c: c / 0.064}, "has its signal in 'volts'"),
    ],
)
def test_another_subject_or_unit_is_refused(rig, tmp_path, verb, options, message):
    with pytest.raises(InputError, match=message):
        driftline_(
            verb,
            rig / "wiener",
            write_day(tmp_path / "a.nwb", 1, **options),
            "-o",
            tmp_path / "a.csv",
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bins": 40}, "it has 2 s of signal"),
        ({"change": lambda c: c[:1] + 0 * c}, "every channel is flat"),
        ({"electrodes": [*range(101, 113)]}, "shares no channel with the decoder, as it names"),
    ],
)
def test_adapt_refuses_what_would_give_a_useless_decoder(rig, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        driftline_(
            "adapt",
            rig / "wiener",
            write_day(tmp_path / "a.nwb", 1, **options),
            "-o",
            tmp_path / "a",
        )


def test_rates_in_wide_bins_are_told_from_counts(tmp_path):
    fit(write_day(tmp_path / "a.nwb", 0, rate=5.0), tmp_path / "d")
    with pytest.raises(InputError, match="its signal is in Hz, but in counts in the decoder's"):
        decoded(tmp_path / "d", write_day(tmp_path / "b.nwb", 1, change=lambda c: 5 * c, rate=5.0))


def test_the_subjects_name_may_be_typed_otherwise_or_left_out(rig, tmp_path):
    for subject in " SPIKE", None:
        path = write_day(tmp_path / "a.nwb", 1, subject=subject)
        assert "Still good" in driftline_("adapt", rig / "wiener", path, "-o", tmp_path / "a")


def out(counts, value=0):
    counts = counts.astype(float)
    counts[:, DEAD] = value
    return counts


@pytest.mark.parametrize(
    "name", [n for n in CAUSAL if "zero-shot" not in [*load_method(n).adapt][:1]]
)
def test_channels_that_were_dead_do_no_harm_when_they_come_back(rig, tmp_path, name):
    driftline_("fit", rig / "day0.nwb", *TARGETS[:2], *settings_of(name), "-o", tmp_path / "d")
    driftline_(
        "adapt", tmp_path / "d", write_day(tmp_path / "a.nwb", 1, change=out), "-o", tmp_path / "t"
    )
    decoder = driftline.load(tmp_path / "t")
    np.testing.assert_array_equal(stepped(decoder, COUNTS[:60]), stepped(decoder, out(COUNTS[:60])))


STRAY = np.random.default_rng(0).poisson(0.01, (BINS, 2))


@pytest.mark.parametrize("how", ["NaN", "stuck", "omitted", "stray counts", "noise", "died early"])
def test_a_channel_may_be_dead_in_other_ways(rig, tmp_path, how):
    value = {"NaN": np.nan, "stuck": 3, "stray counts": STRAY}.get(how, 0)
    value = np.random.default_rng(0).poisson(0.05, (BINS, 2)) if how == "noise" else value
    kept = [each for each in range(12) if how != "omitted" or each not in DEAD]
    options = {"electrodes": [ELECTRODES[each] for each in kept]}
    options["change"] = lambda counts: out(counts, value)[:, kept]
    early = {"change": lambda c: np.vstack([c[:40], out(c[40:])])} if how == "died early" else {}
    calibration = write_day(tmp_path / "a.nwb", 1, **options | early)
    driftline_("adapt", rig / "wiener", calibration, "-o", tmp_path / "t")
    back, _ = decoded(tmp_path / "t", write_day(tmp_path / "back.nwb", 2))
    while_out, _ = decoded(tmp_path / "t", write_day(tmp_path / "out.nwb", 2, **options))
    assert r2_score(POSITION, back[:, :2]) > r2_score(POSITION, while_out[:, :2]) - 0.01 > 0.8
    steps = stepped(driftline.load(tmp_path / "t"), COUNTS[:, kept])
    np.testing.assert_allclose(steps, back, atol=1e-4)


def test_a_quiet_channel_passes_until_it_is_back():
    dead = find_dead(as_part(out(COUNTS, STRAY)))
    assert dead.channels == ["2", "3"]
    quiet = out(COUNTS, STRAY[::-1])
    bins, channels = np.vstack([quiet, COUNTS]), as_part(COUNTS).channels
    passed, gate = Gate(dead, channels, 0.05)(bins), Gate(dead, channels, 0.05)
    np.testing.assert_array_equal(passed[:BINS], quiet)
    np.testing.assert_array_equal(passed[BINS + 10 :], out(COUNTS)[10:])
    np.testing.assert_array_equal(np.vstack([gate(each[None]) for each in bins]), passed)


def test_an_artefact_on_the_whole_array_brings_no_channel_back():
    bins = out(COUNTS, STRAY)
    bins[100:130] += 40
    gate = Gate(find_dead(as_part(out(COUNTS, STRAY))), as_part(COUNTS).channels, 0.05)
    np.testing.assert_array_equal(gate(bins), bins)


def test_a_study_keeps_returning_channels_out_too(tmp_path):
    def predictions(folder, stop):
        write_day(folder / "data/a.nwb", 0)
        write_day(folder / "data/b.nwb", 1, change=lambda c: np.vstack([out(c[:stop]), c[stop:]]))
        built = build(write_study(folder, protocol={"kind": "online"}))
        return built, Bundle.load(built["predict/wiener/position/b"]).arrays["predictions"]

    (built, back), (_, still_out) = (
        predictions(tmp_path / "1", 500),
        predictions(tmp_path / "2", BINS),
    )
    np.testing.assert_array_equal(back, still_out)
    step = StoredDecoder(
        method="wiener",
        date="",
        model=Bundle.load(built["adapt/wiener/position/b"]),
        dead=Bundle.load(built["dead channels/b"]),
        identities=Bundle.load(built["test signal/b"]).info["channels"],
        bin_s=0.05,
        seeds=2,
        target="",
    ).stream()
    test = Bundle.load(built["test signal/b"]).arrays["signal"]
    np.testing.assert_allclose([step(each)[0] for each in test], back[0], atol=1e-4)


# step


FAILURES = {
    "zeros": (0, "absent"),
    "NaN": (np.nan, "absent"),
    "frozen": (COUNTS[199], "absent"),
    "one stray channel": (np.arange(40)[:, None] * (np.arange(12) == 4), "absent"),
    "a noise floor": (np.random.default_rng(0).normal(-4, 0.3, (40, 12)), "out of range"),
    "hertz": (20 * COUNTS[200:240], "out of range"),
    "too small": (COUNTS[200:240] / 50, "out of range"),
}


@pytest.mark.parametrize("name", ["wiener", "steady"])
@pytest.mark.parametrize("failure", FAILURES)
def test_without_a_signal_velocities_stop_and_positions_hold(rig, name, failure):
    decoder, counts = driftline.load(rig / name), COUNTS[:300].astype(float)
    counts[200:240], word = FAILURES[failure]
    outputs, statuses = zip(*((decoder.step(each), decoder.status) for each in counts), strict=True)
    outputs = np.array(outputs)
    assert [each.signal for each in statuses] == ["ok"] * 207 + [word] * 34 + ["ok"] * 59
    assert [each.ok for each in statuses[206:208]] == [True, False]
    assert (outputs[207:241] == [*outputs[199, :2], 0, 0]).all()
    np.testing.assert_array_equal(outputs[241:], stepped(decoder, counts[241:]))


def test_an_artefact_now_and_then_is_no_signal(rig):
    decoder, counts = driftline.load(rig / "wiener"), np.zeros((100, 12))
    counts[::5] = COUNTS[:20]
    assert not stepped(decoder, np.vstack([COUNTS[:50], counts]))[62:, 2:].any()


def test_a_signal_that_is_absent_from_the_start_gives_a_still_and_central_output(rig):
    decoder = driftline.load(rig / "wiener")
    last = stepped(decoder, np.zeros((10, 12)))[-1]
    assert (np.abs(last[:2]).max() < 0.2, last[2:].tolist()) == (True, [0, 0])
    decoder.reset()
    assert decoder.status.ok


def test_decode_stops_where_step_does_and_says_so(rig, tmp_path):
    counts = COUNTS.copy()
    counts[:12], counts[200:216], counts[400:500] = 20 * counts[:12], 0, 20 * counts[400:500]
    found, said = decoded(rig / "steady", write_day(tmp_path / "a.nwb", 2, change=lambda _: counts))
    np.testing.assert_allclose(found, stepped(driftline.load(rig / "steady"), counts), atol=1e-4)
    assert "for 5.5 s the signal was absent or out of range" in said


def test_velocities_are_known_by_name_or_unit():
    rates = [
        ("v", "cm/s"),
        ("x", "m s-1"),
        ("x", "meters per second"),
        ("HandVel", ""),
        ("curs_v", ""),
    ]
    others = [("emg_envelope", "mV"), ("grip_level", ""), ("position", "cm"), ("x", "pixels")]
    assert [is_velocity(*each) for each in rates + others] == [True] * 5 + [False] * 4


# The file


def test_damage_anywhere_in_a_decoder_file_is_refused(rig, tmp_path):
    whole = (rig / "steady").read_bytes()
    for start in range(0, len(whole), len(whole) // 60):
        for block in bytes(64), bytes([whole[start] ^ 1]):
            if (damaged := whole[:start] + block + whole[start + len(block) :]) != whole:
                (tmp_path / "d").write_bytes(damaged)
                with pytest.raises(InputError, match="damaged"):
                    driftline.load(tmp_path / "d")


def test_a_file_cannot_pass_for_the_format_that_had_no_digest(rig, tmp_path):
    stored = Bundle.load(rig / "wiener")
    replace(stored, info=stored.info | {"format": 1}).save(tmp_path / "d")
    with pytest.raises(InputError, match="damaged"):
        driftline.load(tmp_path / "d")
