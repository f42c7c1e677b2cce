"""Shows a run of `ffcheck check` as pytest tests."""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from ffcheck._command import PROGRAM, environment

# The test for what belongs to no selected property, such as a stale known failure or an unfinished run.
WHOLE_RUN = "run"


def conformance(evaluator: str | Sequence[str | Path], *flags: str | Path) -> type:
    """Returns a pytest class with a test for each property. Give it a name in a test module.

    `evaluator` is a name for `--evaluator`, or a harness's command as a list. `flags` go to `ffcheck check`,
    which runs once, for the tests that are selected.
    """
    words = ["--evaluator", evaluator] if isinstance(evaluator, str) else ["--", *map(str, evaluator)]
    run = Run(list(map(str, flags)), words)
    outcomes: dict[Hashable, dict[str, Outcome]] = {}

    class Conformance:
        __test__ = True  # whatever name it is given

        def pytest_generate_tests(self, metafunc: Any) -> None:
            if metafunc.function is Conformance.test:  # a subclass may have tests of its own
                metafunc.parametrize("name", [*run.list_properties(), WHOLE_RUN])

        def test(self, name: str, request: Any, tmp_path_factory: Any) -> None:
            import pytest

            variant = variant_of(request.node)
            if variant not in outcomes:
                items = [item for item in request.session.items if getattr(item, "function", None) is Conformance.test]
                selected = {item.callspec.params["name"] for item in items if variant_of(item) == variant}
                outcomes[variant] = run.check(selected, tmp_path_factory.mktemp("ffcheck"))
            outcome = outcomes[variant][name]
            if outcome.failure:
                pytest.fail(outcome.failure, pytrace=False)
            if outcome.skipped:
                pytest.skip(outcome.skipped)

    return Conformance


def variant_of(item: Any) -> Hashable:
    """Tells apart the tests whose fixtures may differ, and so give the harness another library."""
    others = frozenset((key, id(value)) for key, value in item.callspec.params.items() if key != "name")
    return item.parent.nodeid, others


@dataclass(frozen=True)
class Outcome:
    failure: str = ""
    skipped: str = ""


LEFT_OUT = Outcome(skipped="left out by the flags")


class Run:
    """One evaluator, and the flags that it is checked with."""

    def __init__(self, flags: list[str], evaluator: list[str]) -> None:
        self.flags, self.evaluator = flags, evaluator
        self.properties: dict[str, str] = {}  # with why each does not apply

    def start(self, *args: str) -> subprocess.CompletedProcess[str]:
        # Replay lines start with argv[0], and only the script knows which interpreter it belongs to.
        name = shutil.which("ffcheck", path=os.path.dirname(sys.executable)) or "ffcheck"
        command = [name, *args, *self.evaluator]
        return subprocess.run(command, executable=PROGRAM, env=environment(), capture_output=True, encoding="utf-8")

    def flag(self, name: str) -> str | None:
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        parser.add_argument(name, dest="value", nargs="?")
        value: str | None = parser.parse_known_args(self.flags)[0].value
        return value

    def list_properties(self) -> list[str]:
        import pytest

        timeout = self.flag("--timeout")
        listing = self.start("list", *(["--timeout", timeout] if timeout else []))
        if listing.returncode:
            pytest.fail(listing.stderr, pytrace=False)
        section = listing.stdout.partition("\nProperties")[2].partition("\n\n")[0]
        self.properties = dict(re.findall(r"^  (\S+) +(not applicable.*)?", section, re.MULTILINE))
        return list(self.properties)

    def check(self, selected: set[str], scratch: Path) -> dict[str, Outcome]:
        # The list is from before any fixture ran, which may have rebuilt the library. What the check says comes first.
        inapplicable = {name: Outcome(skipped=reason) for name, reason in self.properties.items() if reason}
        applicable = self.properties.keys() - inapplicable
        if selected <= inapplicable.keys():
            return inapplicable
        # --skip narrows the user's own --run, where a second --run would widen it.
        skips = [f"--skip={name}" for name in sorted(applicable - selected)] if applicable & selected else []
        out = Path(self.flag("--out") or scratch)
        junit = out / "junit.xml"
        junit.unlink(missing_ok=True)  # an earlier run's
        done = self.start("check", "--out", str(out), *self.flags, *skips)
        trouble = done.stderr or f"exit status {done.returncode}"
        if not junit.exists():
            nothing_left = skips and "every selected property is skipped" in trouble
            return dict.fromkeys(selected, LEFT_OUT if nothing_left else Outcome(failure=trouble)) | inapplicable
        cases = {case.attrib["name"]: read_case(case) for case in ElementTree.parse(junit).iter("testcase")}
        failures = {name: case.failure for name, case in cases.items() if case.failure}
        others = "\n".join(f"{name}: {text}" for name, text in failures.items() if name not in selected)
        outcomes = {name: cases.get(name, inapplicable.get(name, LEFT_OUT)) for name in selected}
        return outcomes | {WHOLE_RUN: Outcome(failure=trouble if done.returncode and not failures else others)}


def read_case(case: ElementTree.Element) -> Outcome:
    for part in case:
        if part.tag in ("failure", "error"):
            return Outcome(failure=part.text or part.attrib["message"])
        if part.tag == "skipped":
            return Outcome(skipped=part.attrib["message"])
    return Outcome()
