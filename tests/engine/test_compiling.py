import importlib
import os
import shutil
import signal
import subprocess
import sys

import pytest

import sim
from sim.engine.runtime import jit
from tests.support import DUEL, EXAMPLES, ROOT, SIM, heed_ctrl_c, write

pytestmark = pytest.mark.slow

OVERRUN = """
import numba, numpy
from sim.engine.runtime.simd import lane_sum, load
numba.njit(lambda short: lane_sum(load(short, 0, 16)))(numpy.zeros(15, numpy.uint8))
"""
SMALL_KERNEL = """
import numba
from sim.engine.runtime import jit

@jit.kernel(lambda: [numba.int64(numba.int64)])
def double(number):
    return 2 * number
"""
SOME_TALLIES = """
import sys, sim
from sim.engine.backends import native
native.WORTH_COMPILING = 0
for scenario in sys.argv[1:]:
    print(sim.run(scenario, trials=5000).distributions.rows())
"""
DAMAGE = {
    "an empty index": ("*.nbi", lambda data: b""),
    "cut code": ("*.nbc", lambda data: data[: len(data) // 2]),
    "partly zeroed code": ("*.nbc", lambda data: data[:500] + bytes(1000) + data[1500:]),
    "an empty checksum": ("checksum", lambda data: b""),
}


def test_the_kernels_stay_in_bounds():
    checking = {"env": os.environ | {"NUMBA_BOUNDSCHECK": "1"}, "cwd": ROOT, "capture_output": True}
    assert b"IndexError" in subprocess.run([sys.executable, "-c", OVERRUN], **checking).stderr
    tests = [f"tests/engine/test_{name}.py" for name in ("agreement", "sizes", "pools")]
    quick = ["-q", "-n", "0", "-p", "no:cacheprovider", "-k", "not rule_book"]
    ran = subprocess.run([sys.executable, "-m", "pytest", *quick, *tests], **checking)
    assert ran.returncode == 0, ran.stdout.decode()


def test_a_processor_without_avx2_or_aes_gives_the_same_numbers(here):
    files = [EXAMPLES / "goblin-warrens.yaml", write("pool.yaml", "pool: 7k4").resolve()]
    plain = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    command = [sys.executable, "-c", SOME_TALLIES, *files]
    found = subprocess.check_output(command, env=plain, cwd=ROOT, text=True).splitlines()
    assert found == [str(sim.run(file, trials=5000).distributions.rows()) for file in files]


def test_an_install_compiles_once_and_says_so_even_beside_another_installs_cache(here):
    sim.run(DUEL, trials=10)
    shutil.copytree(jit.cache_folder(), here / "cache" / "wildkeep" / jit.cache_name())
    shutil.copytree(ROOT / "sim", "sim")  # `python -m sim` finds the working folder's copy first.
    environment = os.environ | {"NUMBA_CACHE_DIR": str(here / "cache")}

    def notices(*arguments):
        command = [*SIM, "run", *arguments, "--trials", "10"]
        return subprocess.run(command, env=environment, capture_output=True, check=True).stderr

    assert notices(DUEL).startswith(b"Compiling the dice kernels")
    assert b"Compiling" not in notices(EXAMPLES / "party-fight.yaml")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_ctrl_c_does_not_wait_for_the_first_compile(here):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(here)}
    apart = {"env": environment, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen([*SIM, "run", DUEL], **apart, preexec_fn=heed_ctrl_c) as first:
        assert first.stderr.readline().startswith(b"Compiling")
        os.killpg(first.pid, signal.SIGINT)  # as a terminal does
        assert b"Traceback" not in first.stderr.read()
    assert first.returncode == 130
    sim.run(DUEL, trials=10)
    assert list(jit.cache_folder().rglob("sampled._run*"))
    assert not list(here.rglob("sampled._run*"))


def test_an_edit_to_a_callee_or_a_flag_changes_the_cache(here):
    shutil.copytree(ROOT / "sim", "sim")
    code = "import sim.engine.backends.sampled as m; print([*m._KERNELS.values()][0].folder)"

    def folder(**flags):
        env = os.environ | {"NUMBA_CACHE_DIR": str(here)} | flags
        return subprocess.check_output([sys.executable, "-c", code], env=env)

    folders = [folder(), folder(NUMBA_LOOP_VECTORIZE="0")]
    for callee in ("runtime/ars.py", "backends/arithmetic.py"):
        with (here / "sim" / "engine" / callee).open("a") as file:
            file.write("# edited\n")
        folders.append(folder())
    assert len(set(folders)) == 4


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_compiled_again_and_only_once(here, monkeypatch, damage):
    monkeypatch.setattr(jit, "cache_folder", lambda: here / "cache")
    monkeypatch.syspath_prepend(write("code/small_kernel.py", SMALL_KERNEL).parent.resolve())

    def has_to_compile():
        monkeypatch.delitem(sys.modules, "small_kernel", raising=False)
        double = importlib.import_module("small_kernel").double
        assert double(21) == 42
        return bool(double.compiled.stats.cache_misses)

    assert has_to_compile()
    pattern, damaged = DAMAGE[damage]
    (file,) = (here / "cache").rglob(pattern)
    file.write_bytes(damaged(file.read_bytes()))
    assert (has_to_compile(), has_to_compile()) == (True, False)


def test_another_processor_has_another_cache(monkeypatch):
    ours = jit.cache_name()
    monkeypatch.setattr("llvmlite.binding.get_host_cpu_name", lambda: "another")
    assert jit.cache_name() != ours
