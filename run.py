"""Sets byear up in .venv, if that isn't done yet, and runs it.

python run.py demo      or any other byear command, with its arguments
python run.py test      the tests, with any arguments for pytest
python run.py lint      ruff, mypy and import-linter

Any Python from 3.6 on can start this. It makes .venv with the one that .python-version names.
"""

import hashlib
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HERE = Path()
VERSION = (ROOT / ".python-version").read_text().strip()
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
# Building these takes hours and tools that few have, so pip is to take a wheel, or stop.
COMPILED = "av,cryptography,llvmlite,numba,numpy,onnxruntime,pot,scipy,soxr,watchfiles"


def is_wanted(*python: str) -> bool:
    """Whether this command starts Python `VERSION`. A version manager's shim may be there, and fail."""
    check = f"import sys; sys.exit('%d.%d' % sys.version_info[:2] != '{VERSION}')"
    try:
        return not subprocess.call([*python, "-c", check], cwd=ROOT, stderr=subprocess.DEVNULL)
    except OSError:
        return False


def make_environment() -> None:
    """Makes .venv afresh, or says which Python to install and leaves it as it is."""
    for python in ([sys.executable], [f"python{VERSION}"], ["py", f"-{VERSION}"]):
        if is_wanted(*python):
            if subprocess.call([*python, "-m", "venv", "--clear", str(ENVIRONMENT)], cwd=ROOT):
                sys.exit(f"Python {VERSION} couldn't make {ENVIRONMENT}, for the reason above.")
            return
    sys.exit(
        f"byear needs Python {VERSION}, the latest that onnxruntime and POT are built for, and there is no "
        f"python{VERSION} on your PATH. Install it beside the Python that you have, from python.org or with "
        f"`uv python install {VERSION}`, and run this again."
    )


def install(extra: str) -> None:
    """Installs byear with one of its extras, unless that was done for this pyproject.toml."""
    done = ENVIRONMENT / f"installed-{extra}"
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if not is_wanted(str(PROGRAMS / "python")) or not any(PROGRAMS.glob("pip*")):
        make_environment()
    if done.exists() and done.read_text() == wanted:
        return
    print(f"Installing byear[{extra}] into {ENVIRONMENT}. This takes a minute, once.", file=sys.stderr)
    pip = ("python", "-m", "pip", "install", "--quiet", "--prefer-binary", f"--only-binary={COMPILED}")
    try:
        call(*pip, "--editable", f".[{extra}]", folder=ROOT)
    except SystemExit:
        sys.exit(
            "byear wasn't installed. If pip found no matching distribution above, either this is offline, or "
            f"it has no wheel for Python {VERSION} on {sysconfig.get_platform()}. "
            "docs/limits.md lists the systems that have them all."
        )
    done.write_text(wanted)


def call(program: str, *arguments: str, folder: Path = HERE) -> None:
    """Runs a program of the environment, and exits as it did if it failed."""
    process = subprocess.Popen([str(PROGRAMS / program), *arguments], cwd=folder)
    while process.returncode is None:
        try:
            process.wait()
        except KeyboardInterrupt:  # the program has it too, and stops in its own way
            continue
    if process.returncode:
        sys.exit(process.returncode)


def main(task: str = "--help", *arguments: str) -> None:
    if task == "test":
        install("test")
        call("pytest", *arguments, folder=ROOT)
    elif task == "lint":
        install("lint")
        for check in ("ruff check", "ruff format --check", "mypy", "lint-imports"):
            call(*check.split(), folder=ROOT)
    else:
        install("microphone")
        call("byear", task, *arguments)
        if task == "demo":
            print("In this folder, type `python run.py` for `byear`.")


if __name__ == "__main__":
    main(*sys.argv[1:])
