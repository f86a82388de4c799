"""LLVM's disassembler, asked about one instruction at a time through its C interface."""

import ctypes
import re
from functools import cache

# LLVM prints an operand that cannot be, and marks it so.
MARKED_INVALID = re.compile(r"/\*|invalid")
# For gfx12's `v_cndmask_b32_dpp` it closes the bars of `|v1|` one operand late.
MISPLACED_BAR = re.compile(r"(, vcc(?:_lo)?)\|")
# Zeros pad an instruction to this many bytes, which is more than the longest has.
PADDED_BYTES = 24


@cache
def load(library: str) -> ctypes.CDLL:
    llvm = ctypes.CDLL(library)
    for part in ("TargetInfo", "TargetMC", "Disassembler"):
        getattr(llvm, f"LLVMInitializeAMDGPU{part}")()
    pointer, text, size = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_uint64
    llvm.LLVMCreateDisasmCPUFeatures.restype = pointer
    llvm.LLVMDisasmInstruction.argtypes = [pointer, text, size, size, text, ctypes.c_size_t]
    return llvm


class Disassembler:
    def __init__(self, library: str, chip: str, wave64: bool) -> None:
        self.llvm = load(library)
        features = b"-wavefrontsize32,+wavefrontsize64" if wave64 else b""
        self.context = self.llvm.LLVMCreateDisasmCPUFeatures(
            b"amdgcn-amd-amdhsa", chip.encode(), features, None, 0, None, None
        )
        self.output = ctypes.create_string_buffer(512)

    def read(self, instruction: int) -> tuple[str, int] | None:
        """The text and the length in dwords of a valid instruction, which has its first dword in the low bits."""
        code = instruction.to_bytes(PADDED_BYTES, "little")
        length = self.llvm.LLVMDisasmInstruction(self.context, code, len(code), 0, self.output, len(self.output))
        if length == 0:
            return None
        text = self.output.value.decode().partition(";")[0].strip()
        text = MISPLACED_BAR.sub(r"|\1", text)
        return None if MARKED_INVALID.search(text) else (text, length // 4)
