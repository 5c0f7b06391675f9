"""Fails if the compiler has left a kernel scalar.

    cargo test --all-features --no-run --message-format=json | python3 scalar_kernels.py
    python3 scalar_kernels.py PROGRAM

The first form compiles kernels.rs against the library that the tests built, with the flags of a release. The tests' own
kernels would not do, since debug assertions keep many of them scalar. The second form reads any release program,
and also fails on a load that has moved into a branch. The first cannot, since the tests turn `simd::anchor` off.

It needs x86-64 Linux and binutils. It only reads machine code, so neither timing nor the processor affects the result.
"""

import bisect
import json
import re
import struct
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

# These normalisers are sums or integrals, which a lane hands to scalar code.
MEANT_TO_BE_SCALAR = re.compile(
    r"(Normalizer|Whole)<.*::(conway_maxwell_poisson|generalized_inverse_gaussian|truncated_normal|zeta|zipf)::"
)

FORMULA_KERNEL = "ndprob::simd::formula::dispatch::vectors"
OTHER_KERNEL = re.compile(r"ndprob::simd::.*dispatch\w*::(avx2|avx512)")
# Those others are judged only where they are called from these layers, whose names survive inlining.
NUMERICAL = re.compile(r"<?ndprob::(math|random|simd)::")

ARITHMETIC = r"\tv(?:add|sub|mul|div|sqrt|fn?m(?:add|sub)\d+)"
SCALAR_ARITHMETIC = re.compile(ARITHMETIC + r"s[sd] ")
WIDE_ARITHMETIC = re.compile(ARITHMETIC + r"p[sd] .*%[yz]mm")
# Stores to the stack are spills, and not results.
WIDE_STORE = re.compile(r"\tvmov\w+ +%[yz]mm\d+,[-\w]*\((?!%rsp)")
SCALAR_STORE = re.compile(r"\tvmov(?:s[sd]|lp[sd]) +%xmm\d+,[-\w]*\((?!%rsp)")
# AVX2 has this only for a load that a branch guards, which `simd::anchor` should prevent.
MASKED_LOAD = re.compile(r"\tvp?maskmov\w+ +[-\w]*\(")

# The bytes of a call or a jump, and of the load of an address. A distance of four bytes follows each.
BRANCH = re.compile(rb"[\xe8\xe9]|\x0f[\x80-\x8f]")
ADDRESS = re.compile(rb"[\x48\x4c]\x8d[\x05\x0d\x15\x1d\x25\x2d\x35\x3d]")
# The name that `simd::formula::refuse` is given.
FORMULA_NAME = re.compile(rb"\(([ -~]+?, f(?:32|64))\)")


class Function(NamedTuple):
    address: int
    size: int
    name: str


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


class Program:
    def __init__(self, path: str) -> None:
        self.image = Path(path).read_bytes()
        loads = (line.split() for line in output("readelf", "-lW", path).splitlines() if "LOAD" in line)
        self.segments = sorted((int(cells[2], 16), int(cells[1], 16)) for cells in loads)
        symbols = re.findall(r"^(\w+) (\w+) [tT] (.*)$", output("nm", "-CS", "--defined-only", path), re.MULTILINE)
        self.functions = sorted({Function(int(at, 16), int(size, 16), name) for at, size, name in symbols})

    def read(self, address: int, size: int) -> bytes:
        start, offset = self.segments[max(bisect.bisect(self.segments, (address + 1,)) - 1, 0)]
        first = offset + address - start
        return self.image[first : first + size]

    def targets(self, function: Function, instruction: re.Pattern[bytes]) -> Iterator[int]:
        """The addresses that such instructions name. Other bytes may look like one, but then point to nothing known."""
        code = self.read(function.address, function.size)
        for found in instruction.finditer(code[:-4]):
            yield function.address + found.end() + 4 + struct.unpack_from("<i", code, found.end())[0]

    def formula_in(self, function: Function) -> str | None:
        names = (FORMULA_NAME.match(self.read(at, 2000)) for at in self.targets(function, ADDRESS))
        return next((re.sub(r"ndprob::|::_|::\{\{closure\}\}", "", name[1].decode()) for name in names if name), None)

    def listings(self, functions: list[Function]) -> list[str]:
        """The instructions of each. Disassembling the whole program would take several times as long."""
        with tempfile.NamedTemporaryFile() as file:
            file.write(b"".join(self.read(own.address, own.size) + b"\x0f\x77\x0f\x77" for own in functions))
            file.flush()
            text = output(
                "objdump", "-D", "-bbinary", "-mi386:x86-64", "--no-show-raw-insn", "--no-addresses", file.name
            )
        # Those two instructions, which no compiler emits, mark the end of a function.
        return re.split(r"\temms *\n\temms", text)[:-1]


def is_slow(kernel: Function, listing: str, is_release: bool) -> bool:
    scalar = len(SCALAR_ARITHMETIC.findall(listing))
    if kernel.name == FORMULA_KERNEL:
        if is_release and MASKED_LOAD.search(listing):
            return True
        # Its one loop writes results, and much scalar work on shared inputs may come before that.
        return (scalar > 0 or bool(SCALAR_STORE.search(listing))) and not WIDE_STORE.search(listing)
    return scalar > 2 * len(WIDE_ARITHMETIC.findall(listing))


def verdicts(program: Program, is_release: bool) -> dict[str, bool]:
    """Whether each kernel is slow. One that is no formula's goes by the name of its caller."""
    kernels = [own for own in program.functions if own.name == FORMULA_KERNEL or OTHER_KERNEL.fullmatch(own.name)]
    listings = zip(kernels, program.listings(kernels), strict=True)
    judged = {kernel.address: (kernel.name, is_slow(kernel, listing, is_release)) for kernel, listing in listings}
    formulas, others = defaultdict(list), defaultdict(list)
    for caller in program.functions:
        for kind, scalar in (judged[at] for at in program.targets(caller, BRANCH) if at in judged):
            if kind != FORMULA_KERNEL and NUMERICAL.match(caller.name):
                others[f"{kind.split('::')[-1]} in {caller.name}"].append(scalar)
            elif kind == FORMULA_KERNEL and (formula := program.formula_in(caller)):
                formulas[f"{'slopes' if 'slopes_loop' in caller.name else 'values'} of {formula}"].append(scalar)
    # The copies of a generic caller share a name, and some of them are for one element.
    return {name: any(own) for name, own in formulas.items()} | {name: all(own) for name, own in others.items()}


def compiled_sample(messages: Iterable[str], folder: str) -> str:
    """Compiles kernels.rs against the library among Cargo's messages."""
    files = (name for line in messages for name in json.loads(line).get("filenames", []))
    [library] = [Path(name) for name in files if re.search(r"/libndprob-\w+\.rlib$", name)]
    source, program = Path(__file__).with_name("kernels.rs"), f"{folder}/kernels"
    flags = ["--edition=2024", "-Copt-level=3", f"--extern=ndprob={library}", f"-Ldependency={library.parent}"]
    subprocess.run(["rustc", *flags, source, "-o", program], check=True)
    return program


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        is_release = len(sys.argv) > 1
        found = verdicts(Program(sys.argv[1] if is_release else compiled_sample(sys.stdin, folder)), is_release)
    if not any(name.startswith("values of") for name in found):
        sys.exit("the program has no named kernels: it needs its symbols, and an opt-level of 2 or 3")
    if scalar := sorted(name for name in found if found[name] and not MEANT_TO_BE_SCALAR.search(name)):
        sys.exit("\n".join(["These kernels have fallen back to scalar code or to masked loads:", *scalar]))
    print(f"None of {len(found)} kernels has fallen back.")


if __name__ == "__main__":
    main()
