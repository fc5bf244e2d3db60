"""The scripts and pins that install Wildkeep."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tomllib
import venv

import pytest
from packaging.requirements import Requirement

import bootstrap
from tests.support import ROOT, heed_ctrl_c, write

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals or bash")
SLOW_TO_STOP = """
import sys, time
try:
    print("started", flush=True)
    time.sleep(60)
except KeyboardInterrupt:
    time.sleep(0.5)
    sys.exit(130)
"""


@posix_only
def test_check_install_refuses_a_shallow_clone(here):
    """Git and Python are stand-ins, so even without its guard the script could clone nothing."""
    write("bin/git", "#!/bin/sh\necho true\n").chmod(0o755)
    write("bin/python", f"#!/bin/sh\ntouch '{here}/went-on'\nexit 1\n").chmod(0o755)
    path = {"PATH": f"{here / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    command = [shutil.which("bash"), ROOT / ".ci" / "check-install"]
    ran = subprocess.run(command, env=os.environ | path, capture_output=True, text=True)
    assert (ran.returncode, "--unshallow" in ran.stderr) == (1, True)
    assert not (here / "went-on").exists()


@posix_only
@pytest.mark.slow
def test_on_windows_bootstrap_lets_its_command_finish_after_ctrl_c():
    code = "import sys, bootstrap; sys.exit(bootstrap.wait_for(sys.argv[1:]))"
    command = [sys.executable, "-c", code, sys.executable, "-c", SLOW_TO_STOP]
    apart = {"start_new_session": True, "preexec_fn": heed_ctrl_c, "cwd": ROOT}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **apart) as run:
        run.stdout.readline()
        os.killpg(run.pid, signal.SIGINT)  # as a console does
    assert run.returncode == 130


@pytest.mark.parametrize(
    ("system", "machine", "numba"),
    [("darwin", "x86_64", "0.62.1"), ("darwin", "arm64", ""), ("win32", "AMD64", "")],
)
def test_each_platform_has_one_pin_that_suits_each_dependency(system, machine, numba):
    platform = {"sys_platform": system, "platform_machine": machine}

    def applying(lines):
        found = (Requirement(line) for line in lines if not line.startswith("#"))
        return [each for each in found if not each.marker or each.marker.evaluate(platform)]

    pins = applying((ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines())
    versions = {pin.name: str(pin.specifier).removeprefix("==") for pin in pins}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert len(versions) == len(pins)
    assert versions["numba"].startswith(numba)
    for needed in applying(project["dependencies"]):
        assert versions[needed.name.lower()] in needed.specifier


def test_numba_has_an_upper_bound_on_every_platform():
    """The engine overrides private parts of it."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    needed = map(Requirement, project["dependencies"])
    assert any(n.name == "numba" and not n.marker and "1.0" not in n.specifier for n in needed)


@posix_only
@pytest.mark.parametrize("mishap", ["removed", "upgraded"])
def test_bootstrap_makes_its_environment_again_when_its_python_is_gone(here, monkeypatch, mishap):
    """The environments are real, but have no pip, and nothing is installed in them."""
    home, installed, create, run = here / ".venv", [], venv.create, subprocess.run
    monkeypatch.setattr(bootstrap, "HOME", home)
    monkeypatch.setattr(bootstrap, "PROGRAMS", home / "bin")
    monkeypatch.setattr(venv, "create", lambda path, with_pip, **how: create(path, **how))

    def run_all_but_pip(command, **how):
        return installed.append(command[-1]) if "pip" in command else run(command, **how)

    monkeypatch.setattr(subprocess, "run", run_all_but_pip)
    bootstrap.install("product", ["it"])
    bootstrap.install("product", ["it"])
    assert installed == ["it"]
    if mishap == "removed":
        (home / "bin/python").unlink()
        (home / "bin/python").symlink_to(here / "gone")
    else:  # Its packages are now those of another version.
        next(home.glob("lib/python*")).rename(home / "lib/python3.2")
    bootstrap.install("product", ["it"])
    assert installed == ["it", "it"]
    assert (home / "bin/python").is_symlink()  # A copy of some Pythons can't find its library.
    assert run([home / "bin/python", "-c", "pass"]).returncode == 0


def test_workflows_use_actions_that_run_on_node_24():
    first = {"checkout": 5, "setup-python": 6, "upload-artifact": 6}
    text = "".join(
        (ROOT / n).read_text("utf-8") for n in (".github/workflows/ci.yml", "docs/studio.md")
    )
    used = re.findall(r"uses: actions/([\w-]+)@v(\d+)", text)
    assert {name for name, _ in used} == first.keys()
    assert all(int(version) >= first[name] for name, version in used)
