"""Leave a helper's code as it is until a kernel takes it in.

Numba would optimize each helper and turn it into machine code, with all that it calls, and do so
again for every function above it. Only kernels run, so only they need either. Numba has no option
for this, so these classes override its private steps, which are the same in 0.62 and 0.68.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class HelperCompiler(Compiler):  # type: ignore[misc]
    """The `pipeline_class` of a function that only other compiled functions call."""

    def compile_extra(self, func: Any) -> Any:
        self.state.library = _LinkOnlyLibrary(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)


class _LinkOnlyLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, ll_module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # Callers get a copy, which is made now.
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"  # LLVM makes no machine code for these.
        super()._finalize_final_module()
