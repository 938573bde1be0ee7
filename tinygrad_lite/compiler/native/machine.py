"""Hand IR to LLVM, and get machine code back. Only this file knows llvmlite."""

from __future__ import annotations

import mmap
import re
import weakref
from typing import Any

import llvmlite.binding as llvm

from ...support.locks import library_lock

OLDEST = 14  # The version of LLVM in llvmlite 0.40.
HEADROOM = 32_000_000  # Bytes. LLVM needs less for any of our modules.
C_FUNCTION = re.compile(r"^declare double @(\w+)", re.MULTILINE)
EXPORTED = re.compile(r"^define void @(\w+)", re.MULTILINE)

if llvm.llvm_version_info[0] < OLDEST:
    raise ImportError(f"its LLVM is older than version {OLDEST}")
llvm.check_jit_execution()  # A system may forbid new machine code.
if llvm.llvm_version_info[0] < 20:  # Later versions refuse this call.
    llvm.initialize()
llvm.initialize_native_target()
llvm.initialize_native_asmprinter()

HOST = (llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten())


class Code:
    """Machine code. It is freed with this object, so whoever calls it must keep the object."""

    def __init__(self, ir: str, processor: tuple[str, str]) -> None:
        cpu, features = processor
        with library_lock:
            _check_memory()
            context = llvm.create_context()  # The global one would keep every constant for ever.
            # The engine takes over its target machine, so each needs a new one. The default code
            # model stays: code and constants may be placed more than 2 GB apart.
            target = llvm.Target.from_triple(llvm.get_process_triple())
            machine = target.create_target_machine(cpu=cpu, features=features, opt=1, jit=True)
            # It starts empty, since C functions can be looked up only once an engine exists.
            engine = llvm.create_mcjit_compiler(llvm.parse_assembly("", context), machine)
            weakref.finalize(self, _free, engine, context).atexit = False
            for name in C_FUNCTION.findall(ir):
                if not llvm.address_of_symbol(name):  # LLVM would end the process.
                    raise RuntimeError(f'there is no C function {name}: use engine="python"')
            module = llvm.parse_assembly(ir, context)
            engine.add_module(module)
            module.verify()
            engine.finalize_object()
            self.addresses = {
                name: engine.get_function_address(name) for name in EXPORTED.findall(ir)
            }


def _check_memory() -> None:
    """LLVM ends the process when it runs out of memory, so find out first."""
    try:
        mmap.mmap(-1, HEADROOM).close()
    except OSError:
        raise MemoryError('there is not enough memory to compile: try engine="python"') from None


def _free(engine: Any, context: Any) -> None:
    with library_lock:
        engine.close()  # First, since its module lives in the context.
        context.close()
