"""The manual's examples, under pytest."""

import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

MANUAL = (Path(__file__).resolve().parents[3] / "docs" / "python.md").read_text(encoding="utf-8")
HARNESS, *_, BACKWARD, TESTS = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
FAULTY = HARNESS.replace("np.tanh", "np.sin")


def conformance(*flags: str) -> str:
    return f"import sys, ffcheck\nmine = ffcheck.conformance([sys.executable, 'harness.py'], '--cases=9', *{flags})"


def run_pytest(harness: str, tests: str, *args: str) -> dict[str, str]:
    """Returns each test's outcome: "passed", or its kind and its text."""
    Path("harness.py").write_text(harness)
    Path("test_mine.py").write_text(tests)
    subprocess.run([sys.executable, "-m", "pytest", "--junit-xml=pytest.xml", *args], check=False)
    return {
        case.attrib["name"]: next((f"{part.tag}: {part.text}" for part in case), "passed")
        for case in ElementTree.parse("pytest.xml").iter("testcase")
    }


def failed(outcomes: dict[str, str]) -> set[str]:
    return {name for name, outcome in outcomes.items() if outcome.startswith(("failure", "error"))}


def test_the_examples_pass() -> None:
    assert len(HARNESS.splitlines()) <= 15
    outcomes = run_pytest(HARNESS, TESTS, "-k", "TestMine")
    assert not failed(outcomes)
    assert outcomes["test[value/layers]"] == outcomes["test[run]"] == "passed"
    assert re.match("skipped: .*takes no graphs", outcomes["test[value/graph]"])
    outcomes = run_pytest(HARNESS, TESTS, "-k", "TestRuntime")
    assert outcomes["test[value/exact]"] == "passed"
    assert re.match("skipped: .*left out by the flags", outcomes["test[value/layers]"])


def test_a_selection_outside_the_flags_is_skipped() -> None:
    (outcome,) = run_pytest(HARNESS, conformance("--run", "value/exact"), "-k", "value/activation/tanh").values()
    assert re.match("skipped: .*left out by the flags", outcome)


def test_the_whole_run_alone_has_the_failures_of_the_properties() -> None:
    outcomes = run_pytest(FAULTY, conformance("--run", "value/activation/tanh"), "-k", "[run]")
    assert failed(outcomes) == {"test[run]"}


def test_a_finding_is_the_message_and_replays() -> None:
    outcomes = run_pytest(FAULTY, conformance("--out", "out"), "-k", "activation/tanh or activation/relu")
    assert failed(outcomes) == {"test[value/activation/tanh]"}
    assert outcomes["test[value/activation/relu]"] == "passed"
    assert 'name="value/layers"' not in Path("out/junit.xml").read_text()  # it was not selected
    replay = re.search(r"Replay +(.*)", outcomes["test[value/activation/tanh]"])
    assert replay
    assert subprocess.run(replay[1], shell=True, check=False).returncode == 1


def test_a_known_failure_is_skipped_until_it_is_stale() -> None:
    flags = ["--run", "value/activation", "--known-failures", "known.json"]
    assert failed(run_pytest(FAULTY, conformance(*flags, "--update")))
    outcomes = run_pytest(FAULTY, conformance(*flags))
    assert not failed(outcomes)
    assert outcomes["test[value/activation/tanh]"].startswith("skipped")
    assert failed(run_pytest(HARNESS, conformance(*flags))) == {"test[run]"}


def test_a_check_that_cannot_run_never_passes() -> None:
    outcomes = run_pytest(HARNESS, conformance("--no-such-flag"))
    assert "passed" not in outcomes.values()
    assert "unknown flag" in outcomes["test[value/layers]"]
    (outcome,) = run_pytest("raise SystemExit('last words')", conformance()).values()
    assert re.match("error: .*last words", outcome, re.DOTALL)


def test_the_manual_s_gradients_pass_and_a_wrong_slope_fails() -> None:
    declared = 'forms=["layers"], precision="float32", activations=["tanh"], gradients=["theta", "inputs"]'
    harness = f"import ffcheck, numpy as np\n{BACKWARD}\nffcheck.serve(load, {declared})"
    test = "test[gradient/layers]"
    assert run_pytest(harness, conformance(), "-k", "gradient/layers") == {test: "passed"}
    assert "wrong-gradient" in run_pytest(harness.replace(" ** 2", ""), conformance(), "-k", "gradient/layers")[test]


def test_a_property_that_only_applies_after_a_rebuild_can_fail() -> None:
    Path("next.py").write_text(FAULTY)
    older = re.sub(r',? ?"tanh": np.tanh', "", HARNESS)
    assert older != HARNESS
    rebuild = """
import pytest, shutil
@pytest.fixture(autouse=True)
def build(): shutil.copy("next.py", "harness.py")
"""
    outcomes = run_pytest(older, conformance("--run", "value/activation") + rebuild)
    assert failed(outcomes) == {"test[value/activation/tanh]"}


def test_the_class_can_be_extended() -> None:
    tests = "import sys, ffcheck\nclass TestMine(ffcheck.conformance([sys.executable, 'harness.py'], '--cases=9')):\n"
    outcomes = run_pytest(HARNESS, tests + "    def test_own(self): pass")
    assert not failed(outcomes)
    assert outcomes["test[value/layers]"] == outcomes["test_own"] == "passed"


def test_each_variant_of_a_fixture_is_checked() -> None:
    Path("right.py").write_text(HARNESS)
    Path("wrong.py").write_text(FAULTY)
    fixture = """
import pytest, shutil
@pytest.fixture(autouse=True, params=["right", "wrong"])
def build(request): shutil.copy(request.param + ".py", "harness.py")
"""
    outcomes = run_pytest(HARNESS, conformance("--run", "value/activation/tanh") + fixture)
    (name,) = failed(outcomes)
    assert "tanh" in name and "wrong" in name


def test_each_subclass_is_checked() -> None:
    Path("wrong.py").write_text(FAULTY)
    subclass = """
import pytest, shutil
class TestWrong(mine):
    @pytest.fixture(autouse=True)
    def build(self): shutil.copy("wrong.py", "harness.py")
"""
    outcomes = run_pytest(HARNESS, conformance("--run", "value/activation/tanh") + subclass)
    assert failed(outcomes) == {"test[value/activation/tanh]"}
