"""The parts of scripts/derive-opcodes.py."""
