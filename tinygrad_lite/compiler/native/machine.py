"""Stage 4: hand IR to LLVM, and get machine code back. Only this file knows llvmlite."""

from __future__ import annotations

import os
import re
import threading
import weakref
from typing import Any

import llvmlite.binding as llvm

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()

HOST = (llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten())
_compiling = threading.Lock()
if hasattr(os, "register_at_fork"):  # A child must not be born in the middle of a compilation.
    os.register_at_fork(
        before=_compiling.acquire,
        after_in_parent=_compiling.release,
        after_in_child=_compiling.release,
    )


class Code:
    """Machine code. It is freed with this object, so whoever calls it must keep the object."""

    def __init__(self, units: list[str], processor: tuple[str, str]) -> None:
        """Compile units of IR in turn, so that Ctrl-C works. Each may call those before it."""
        cpu, features = processor
        with _compiling:
            context = llvm.create_context()  # The global one would keep every constant for ever.
            # The engine takes over its target machine, so each needs a new one. The default code
            # model stays: code and constants may be placed more than 2 GB apart.
            target = llvm.Target.from_triple(llvm.get_process_triple())
            machine = target.create_target_machine(cpu=cpu, features=features, opt=1, jit=True)
            # It starts empty, since C functions can be looked up only once an engine exists.
            engine = llvm.create_mcjit_compiler(llvm.parse_assembly("", context), machine)
            weakref.finalize(self, _free, engine, context).atexit = False
            for ir in units:
                for name in re.findall(r"^declare double @(\w+)", ir, re.MULTILINE):
                    if not llvm.address_of_symbol(name):  # LLVM would end the process.
                        raise RuntimeError(f'there is no C function {name}: use engine="python"')
                module = llvm.parse_assembly(ir, context)
                engine.add_module(module)
                module.verify()
                engine.finalize_object()
            exported = re.findall(r"^define void @(\w+)", units[-1], re.MULTILINE)
            self.addresses = {name: engine.get_function_address(name) for name in exported}


def _free(engine: Any, context: Any) -> None:
    engine.close()  # First, since its module lives in the context.
    context.close()
