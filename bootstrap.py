"""Makes `.venv` from the pinned versions if need be, then runs a command in it.

    python3 bootstrap.py sim run scenarios/varl-vs-goblin.yaml
    python3 bootstrap.py pytest

`sim` and `pip` need only the product. Any other command also gets the development tools.
"""

import hashlib
import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
PROGRAMS = HOME / ("Scripts" if os.name == "nt" else "bin")
PINS = ROOT / "constraints.txt"
PROJECT = ROOT / "pyproject.toml"


def development_tools() -> "list[str]":
    import tomllib  # Not at the top: an older Python must get as far as the version check.

    return list(tomllib.loads(PROJECT.read_text("utf-8"))["dependency-groups"]["dev"])


def fingerprint() -> str:
    """Changes when the environment has to: new pins, or a moved checkout."""
    return hashlib.sha256(PINS.read_bytes() + PROJECT.read_bytes() + os.fsencode(ROOT)).hexdigest()


def is_broken() -> bool:
    """Whether the Python that the environment was made with has been removed or upgraded."""
    has_packages = "import os, sysconfig as s; os.listdir(s.get_path('purelib'))"
    try:
        ran = subprocess.run([PROGRAMS / "python", "-I", "-c", has_packages], capture_output=True)
    except OSError:
        return True
    return ran.returncode != 0


def install(part: str, wanted: "list[str]") -> None:
    stamp = HOME / f"installed-{part}"
    broken = is_broken()
    if not broken and stamp.exists() and stamp.read_text() == fingerprint():
        return
    print(f"Installing the {part} into {HOME}. This happens once.", file=sys.stderr)
    if broken or not shutil.which("pip", path=PROGRAMS):
        venv.create(HOME, with_pip=True, clear=broken, symlinks=os.name != "nt")
    pip = [str(PROGRAMS / "python"), "-m", "pip", "install", "-q", "--disable-pip-version-check"]
    subprocess.run([*pip, "-c", PINS.name, *wanted], check=True, cwd=ROOT, stdout=sys.stderr)
    stamp.write_text(fingerprint())


def wait_for(command: "list[str]") -> int:
    """Ctrl-C reaches the command too, and it must have time to save its work."""
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call(command)


def main(command: "list[str]") -> "int | str":
    if sys.version_info < (3, 11):  # noqa: UP036
        return f"Wildkeep needs Python 3.11 or later, and this is {sys.version.split()[0]}."
    if not command:
        return str(__doc__)
    try:
        install("product", ["-e", "."])
        if command[0] not in ("sim", "pip"):
            install("tools", development_tools())
    except (OSError, subprocess.CalledProcessError) as error:
        return f"Setting up {HOME} failed ({error}). Mend the cause and run this again."
    os.environ["PATH"] = f"{PROGRAMS}{os.pathsep}{os.environ.get('PATH', '')}"
    program = shutil.which(command[0])
    if program is None:
        return f"There is no command {command[0]!r}. Try sim or pytest."
    if os.name == "nt":
        return wait_for([program, *command[1:]])
    return os.execv(program, command)  # Ctrl-C and the exit status are then the command's own.


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
