"""The short form that CI runs: Wildkeep against a baseline timed in turn, held to floors.

Each floor lies between what a processor with AVX2 and AES reaches and what is left when the
compiler does not optimize. `NUMBA_CPU_NAME=haswell NUMBA_CPU_FEATURES=+aes,+avx2` tries the first,
and `NUMBA_OPT=0` the second.
"""

from collections.abc import Iterator

from benchmarks import sweeps
from benchmarks.race import Race, Target
from benchmarks.rolling import NUMBA, OURS, C, peers
from benchmarks.workloads import DUEL, FOUR_V_SIX, POOL

# How many times slower than Wildkeep the baseline must be. Numba's serves without a C compiler.
FLOORS = {
    POOL.name: {C: 1.8, NUMBA: 8.0},
    DUEL.name: {C: 3.0, NUMBA: 6.0},
    FOUR_V_SIX.name: {C: 2.0, NUMBA: 5.0},
}


def races(fast_paths: bool = True) -> Iterator[Race]:
    yield from leads()
    yield from sweeps.gate_races(fast_paths)


def leads() -> Iterator[Race]:
    for workload in (POOL, DUEL, FOUR_V_SIX):
        others = peers(workload)
        baseline = C if C in others else NUMBA
        contenders = {OURS: workload.sampled(), baseline: others[baseline]}
        targets = {baseline: Target(low=FLOORS[workload.name][baseline])}
        yield Race(workload.name, "ns a trial", contenders, targets, 5)
