"""Prints the processor, and the kernels that each side of a race runs on it. `scripts/benchmark` starts it."""

import os
import platform
import re
from pathlib import Path

import faiss
import numpy as np
import scipy.linalg  # noqa: F401 (loads SciPy's own BLAS)
from threadpoolctl import threadpool_info

from minrisk import _core


def processor() -> str:
    """Its name. On Linux also its family and model, as a virtual machine may hide the rest."""
    described = Path("/proc/cpuinfo")
    text = described.read_text() if described.exists() else ""
    facts = dict(re.findall(r"^(model name|cpu family|model|CPU part)\s*: (.+)$", text, re.MULTILINE))
    name = facts.pop("model name", None) or platform.processor() or platform.machine()
    return ", ".join([name, *(f"{fact} {value}" for fact, value in facts.items())])


def main() -> None:
    print(f"Processor: {processor()}; {os.cpu_count()} threads")
    print(f"minrisk: {_core.instruction_set()}")
    print(f"NumPy: {' '.join(np.show_config(mode='dicts')['SIMD Extensions'].get('found', ['baseline']))}")
    print(f"FAISS: {faiss.get_compile_options().strip()}")
    for library in threadpool_info():
        if library["user_api"] == "blas":
            name = f"{library['internal_api']} {library['version']} in {Path(library['filepath']).parent.name}"
            print(f"{name}: {library.get('architecture', 'its own choice')}")
    print()


if __name__ == "__main__":
    main()
