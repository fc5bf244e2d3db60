"""How kernels are compiled: Numba's options, and the cache of compiled code."""

import hashlib
import logging
import os
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar, cast

import llvmlite.binding
import numba
import numpy as np
from numba.core import codegen, config, event
from numba.core.compiler import Compiler
from numba.core.datamodel import default_manager, models
from numba.extending import register_jitable

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

RUNTIME = Path(__file__).parent
ENGINE = RUNTIME.parent
NUMBA_VERSION: str = numba.__version__
# Any kernel may have the constants, types or helpers of these files compiled in.
_SHARED_FILES = ("ir/ops.py", "ir/assembler.py", "backends/arithmetic.py")
# No kernel has anything from these, so an edit to them costs no compiling.
_PLAIN_FILES = ("columns.py", "stack.py", "native.py", "table.py")
_CACHE_FILES, _CHECKSUM = "*/*.nb[ic]", "checksum"  # in a kernel's folder

log = logging.getLogger(__name__)
_compiling = threading.RLock()


class _HelperCompiler(Compiler):  # type: ignore[misc]
    """The `pipeline_class` of a function that only other compiled functions call.

    Numba would optimize each helper and turn it into machine code, and do so again for every
    function that calls it. Only kernels run, so only they need either step. Numba has no option
    for this, so we override its private methods, which are the same in 0.62 and 0.68.
    """

    attributes: tuple[str, ...] = ()  # of the function, in LLVM's words

    def compile_extra(self, func: Any) -> Any:
        self.state.library = _LinkOnlyLibrary(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.attributes = self.attributes
        return super().compile_extra(func)


class _VectorHelperCompiler(_HelperCompiler):
    attributes = ("optsize",)


class _LinkOnlyLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, ll_module: Any) -> None:
        for function in ll_module.functions:
            for attribute in () if function.is_declaration else self.attributes:
                function.add_function_attribute(attribute)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # Callers get a copy, which is made now.
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # LLVM makes no machine code for these.
        super()._finalize_final_module()


class _WholeTuple(models.TupleModel):  # type: ignore[misc]
    """Passes a named tuple to a helper as one value.

    Numba takes arguments apart down to each array's strides, at every call, and most of its time
    on the engine's large tuples went into that.
    """

    def get_argument_type(self) -> Any:
        return self.get_value_type()

    def as_argument(self, builder: Any, value: Any) -> Any:
        return value

    from_argument = as_argument


def _tuple_model(manager: Any, kind: Any) -> Any:
    is_ours = kind.instance_class.__module__.startswith("sim.engine.")
    return (_WholeTuple if is_ours else models.TupleModel)(manager, kind)


default_manager.register(numba.types.NamedTuple, _tuple_model)
_jitable = partial(register_jitable, error_model="numpy", pipeline_class=_HelperCompiler)

# Numba compiles a helper afresh for each literal that it is given, unless wrapped in this.
variable = cast(Callable[[int], int], np.int64)


def helper(function: F) -> F:
    """A function that kernels may call, and that stays plain Python for other callers.

    It does without reference counting, so slices are free, but it can't make or return an array.
    """
    return cast(F, _jitable(_nrt=False)(function))


def vector_helper(function: F) -> F:
    """A helper whose loops are written in vectors already, so LLVM is told not to unroll them."""
    return cast(F, _jitable(_nrt=False, pipeline_class=_VectorHelperCompiler)(function))


def maker(function: F) -> F:
    """A helper that makes or returns arrays."""
    return cast(F, _jitable()(function))


def inline(function: F) -> F:
    """A helper that is always copied into its caller, whose loop can then be vectorized."""
    return cast(F, _jitable(_nrt=False, forceinline=True)(function))


class Kernel(Generic[P, R]):
    """A compiled entry point. Its signatures are fixed, so no scenario can cause a recompile."""

    def __init__(
        self,
        function: Callable[P, R],
        signatures: Callable[[], list[Any]],
        dtype: str = "",
        makes_arrays: bool = False,
    ):
        self.function, self.signatures, self.dtype = function, signatures, dtype
        self.makes_arrays = makes_arrays
        self.compiled: Callable[P, R] | None = None

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return (self.compiled or self.load())(*args, **kwargs)

    def load(self) -> Callable[P, R]:
        """Load it from the cache, or compile it."""
        with _compiling, event.install_listener("numba:compile", _NOTICE):
            if self.compiled is None:
                self.compiled = _compile(self)
            return self.compiled

    @property
    def folder(self) -> Path:
        """Each kernel of each install has its own: Numba's index isn't safe from two writers."""
        file = Path(self.function.__code__.co_filename)
        install = _short_hash((str(file), sys.version_info[:2]))[:8]
        name = f"{self.function.__name__}-{self.dtype or 'any'}-{install}"
        around = (folder for folder in file.parents[1:] if ENGINE in folder.parents)
        sources = [
            *map(source_hash, (file.parent, *around)),
            *map(partial(source_hash, ENGINE), _SHARED_FILES),
        ]
        return cache_folder() / _short_hash(sources) / name


def kernel(
    signatures: Callable[[], list[Any]], makes_arrays: bool = False
) -> Callable[[Callable[P, R]], Kernel[P, R]]:
    """Make a function a kernel, which is compiled or loaded when it is first called.

    Unless it `makes_arrays`, it does without reference counting, as a helper does.
    """
    return lambda function: Kernel(function, signatures, makes_arrays=makes_arrays)


def kernel_for_each(
    signature: Callable[[Any], Any], *dtypes: type, makes_arrays: bool = False
) -> Callable[[Callable[P, R]], dict[type, Kernel[P, R]]]:
    """Make a function a kernel for each dtype. Each is compiled only when it is first called."""

    def signatures(dtype: type) -> list[Any]:
        return [signature(dtype)]

    return lambda function: {
        dtype: Kernel(function, partial(signatures, dtype), dtype.__name__, makes_arrays)
        for dtype in dtypes
    }


def array(dtype: Any, dimensions: int = 1) -> Any:
    """The Numba type of a contiguous array."""
    return numba.types.Array(numba.from_dtype(dtype), dimensions, "C")


def _compile(kernel: Kernel[P, R]) -> Callable[P, R]:
    folder = kernel.folder
    _discard_if_damaged(folder)
    # Numba reads its cache folder from a global; other users of Numba in this process keep theirs.
    settings: Any = config
    theirs, settings.CACHE_DIR = settings.CACHE_DIR, str(folder)
    try:
        options = {"nogil": True, "cache": True, "error_model": "numpy", "no_cfunc_wrapper": True}
        compiled = numba.njit(kernel.signatures(), _nrt=kernel.makes_arrays, **options)(
            kernel.function
        )
    finally:
        settings.CACHE_DIR = theirs
    if not config.DISABLE_JIT and compiled.stats.cache_misses:
        with suppress(OSError):  # It will be compiled again next time, then.
            (folder / _CHECKSUM).write_bytes(_checksum(folder))
    return cast(Callable[P, R], compiled)


def _discard_if_damaged(folder: Path) -> None:
    """Numba trusts its cache files, and would run the machine code in a cut or zeroed one."""
    with suppress(OSError):
        if (folder / _CHECKSUM).read_bytes() == _checksum(folder):
            return
    for path in folder.glob(_CACHE_FILES):
        path.unlink(missing_ok=True)


def _checksum(folder: Path) -> bytes:
    digest = hashlib.sha256()
    for path in sorted(folder.glob(_CACHE_FILES)):
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest().encode()


class _Notice(event.Listener):  # type: ignore[misc]
    """Explains the wait, once, when Numba finds nothing usable in the cache and starts to compile.

    The cache's files can't tell us that: Numba may find them stale.
    """

    given = False

    def on_start(self, event: Any) -> None:
        if not self.given:
            self.given = True
            log.warning("Compiling the dice kernels for this machine. Later runs skip this wait.")

    def on_end(self, event: Any) -> None:
        pass


_NOTICE = _Notice()


@cache
def source_hash(package: Path, pattern: str = "*.py") -> str:
    """Changes with any edit to these files."""
    digest = hashlib.sha256()
    for path in sorted(package.glob(pattern)):
        if path.name not in _PLAIN_FILES:
            digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()[:16]


def cache_name() -> str:
    """Numba's own cache misses edits to callees and changes of flags.

    A kernel calls only into the runtime, its own package and those around it. This name covers the
    runtime, the flags and the processor, as unlike machines may share a home folder. The name of
    each kernel's subfolder covers the other packages.
    """
    flags = sorted(
        (name, value)
        for name, value in os.environ.items()
        if name.startswith("NUMBA_") and name not in ("NUMBA_CACHE_DIR", "NUMBA_NUM_THREADS")
    )
    return _short_hash((source_hash(RUNTIME), NUMBA_VERSION, flags, target()))


class Target(NamedTuple):
    """A processor to compile for, in LLVM's terms."""

    triple: str
    model: str
    features: str  # such as "+avx2,-avx512f"

    def has(self, feature: str) -> bool:
        return f"+{feature}" in self.features.split(",")


def target() -> Target:
    """This processor, unless NUMBA_CPU_NAME and NUMBA_CPU_FEATURES name another."""
    settings: Any = config
    model, features = settings.CPU_NAME, settings.CPU_FEATURES
    return Target(
        llvmlite.binding.get_process_triple(),
        llvmlite.binding.get_host_cpu_name() if model is None else model,
        codegen.get_host_cpu_features() if features is None else features,
    )


def register_bytes() -> int:
    """How many bytes of lanes kernels take at a time: one vector register, or two small ones."""
    return 64 if target().has("avx512bw") else 32


def _short_hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


@cache
def cache_folder() -> Path:
    """Under the user's cache folder, or a temporary one if that can't be written."""
    try:
        base = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
        folder = Path(base or Path.home() / ".cache") / "wildkeep" / cache_name()
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):
        return Path(_private_folder().name)
    return folder


@cache
def _private_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="wildkeep-")
