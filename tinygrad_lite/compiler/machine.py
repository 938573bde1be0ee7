"""Stage 4: hand IR to LLVM, and get machine code back. Only this file knows llvmlite."""

from __future__ import annotations

import re
import threading

import llvmlite.binding as llvm

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()

HOST = (llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten())
_compiling = threading.Lock()


class Code:
    """Machine code. It is freed with this object, so whoever calls it must keep the object."""

    def __init__(self, ir: str, processor: tuple[str, str]) -> None:
        cpu, features = processor
        with _compiling:
            module = llvm.parse_assembly(ir)
            module.verify()
            # The engine takes over its target machine, so each needs a new one.
            target = llvm.Target.from_triple(llvm.get_process_triple())
            machine = target.create_target_machine(
                cpu=cpu, features=features, opt=1, reloc="pic", codemodel="small", jit=True
            )
            self._engine = llvm.create_mcjit_compiler(module, machine)
            for name in re.findall(r"^declare double @(\w+)", ir, re.MULTILINE):
                if not llvm.address_of_symbol(name):  # LLVM would end the process.
                    raise RuntimeError(f'the C function {name} was not found: use engine="python"')
            self._engine.finalize_object()

    def address(self, name: str) -> int:
        with _compiling:
            return int(self._engine.get_function_address(name))
