"""Compiles the command into the wheel. GOOS and GOARCH choose the platform, and FFCHECK_VERSION the version."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent.parent

# The command is linked statically, so it runs with any libc.
TAGS = {
    "linux/amd64": "manylinux_2_17_x86_64.manylinux2014_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.manylinux2014_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


def output(*command: str, env: dict[str, str] | None = None) -> str:
    return subprocess.check_output(command, cwd=REPOSITORY, env=env, text=True).strip()


def version() -> str:
    try:
        return os.environ.get("FFCHECK_VERSION") or output("git", "describe", "--tags", "--always", "--dirty")
    except (OSError, subprocess.CalledProcessError):
        return "devel"


def package_version() -> str:
    """Spells the version as pip needs it: v1.2.0 is 1.2.0, v1.2.0-3-gabc is 1.2.0+3.gabc, and abc is 0+abc."""
    text = version()
    release = re.match(r"v?(\d+(\.\d+)+)", text)
    rest = ".".join(re.findall(r"[A-Za-z0-9]+", text[release.end() if release else 0 :]))
    return (release[1] if release else "0") + (f"+{rest}" if rest else "")


class Hook(BuildHookInterface):
    def initialize(self, kind: str, build_data: dict[str, Any]) -> None:
        if not (REPOSITORY / "cmd" / "ffcheck").is_dir():
            raise SystemExit("ffcheck must be built inside its repository: pip install ./adapters/python")
        if not shutil.which("go"):
            raise SystemExit("Building ffcheck needs Go on the PATH. A wheel from `make dist` needs none.")
        system, processor = output("go", "env", "GOOS", "GOARCH").split()
        name = "ffcheck/bin/ffcheck" + (".exe" if system == "windows" else "")
        self.scratch = tempfile.TemporaryDirectory()
        program = str(Path(HERE if kind == "editable" else self.scratch.name, name))
        flags = ["-buildvcs=false", "-ldflags", f"-s -w -X main.version={version()}"]
        output("go", "build", *flags, "-o", program, "./cmd/ffcheck", env={**os.environ, "CGO_ENABLED": "0"})
        if kind != "editable":
            build_data["force_include"][program] = name
        platform = TAGS.get(f"{system}/{processor}") or re.sub(r"\W", "_", sysconfig.get_platform())
        build_data.update(tag=f"py3-none-{platform}", pure_python=False)

    def finalize(self, kind: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
