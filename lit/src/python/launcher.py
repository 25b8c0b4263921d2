#!/usr/bin/env python3
"""Starts rlit where CMake would start lit: give this file's path as LLVM_EXTERNAL_LIT."""

import os
import sys

RLIT = "rlit"

if __name__ == "__main__":
    # Configs expect the interpreter that CMake found.
    os.environ.setdefault("RLIT_PYTHON", sys.executable)
    os.execvp(RLIT, [RLIT, *sys.argv[1:]])
