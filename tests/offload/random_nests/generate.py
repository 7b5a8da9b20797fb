#!/usr/bin/env python3
"""Compares random loop nests, with and without dependences, under `cufc --offload` and under gfortran.

All data is integer and stays small, so the outputs must be identical.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

SIZE = 12  # indices lie in 1..SIZE, and subscripts in -40..40 or, for the flat array, -500..500
RANKS = {"a": 1, "b": 1, "m": 2, "w": 2, "d": 1, "p": 1, "r%u": 1, "r%v": 1, "own": 1}
DATA = f"""\
module data
implicit none
type pair
integer :: u(-40:40), v(-40:40)
end type
integer, target :: a(-40:40), b(-40:40), whole(-80:80)
integer :: m(-40:40, -40:40), flat(-500:500), order({SIZE}), n = {SIZE}, shift = 1, calls = 0, global = 0
integer, allocatable :: w(:, :)
integer, pointer :: p(:)
type(pair) :: r
contains
integer function mixed(x, y)
integer :: x, y
mixed = 3 * x - y + global
end function
integer function peek(i)
integer :: i
peek = a(i)
end function
subroutine bump(x, y)
integer :: x, y
x = modulo(x + y, 97)
end subroutine
subroutine tally(y)
integer :: y
calls = modulo(3 * calls + y, 97)
end subroutine
subroutine reset(case)
integer :: case, i
a = [(modulo(i * 7 + case, 31), i = -40, 40)]
b = [(modulo(i * i, 29), i = -40, 40)]
whole = [(modulo(i * 5, 13), i = -80, 80)]
flat = [(modulo(i, 17), i = -500, 500)]
order = [(1 + modulo(i * i, {SIZE}), i = 1, {SIZE})]
m = reshape([(modulo(i * 11, 37), i = 1, size(m))], shape(m))
if (.not. allocated(w)) allocate (w(-40:40, -40:40))
w = transpose(m) + 1
r = pair(a + 1, b + 2)
if (mod(case, 2) == 0) p(-40:) => whole(-80:0)
if (mod(case, 2) == 1) p => b
end subroutine
integer function total(x)
integer :: x(:), i
total = 0
do i = 1, size(x)
total = total + modulo(x(i), 3)
end do
end function
integer function digest(x)
integer :: x(:), i
digest = 0
do i = 1, size(x)
digest = modulo(digest * 31 + x(i), 1000003)
end do
end function
end module
"""


class Case:
    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)
        self.indices: list[str] = []
        self.risk = 0.0  # how likely each choice is to bring a dependence
        self.written: list[str] = []  # the arrays that the nest means to write

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def risky(self) -> bool:
        return self.random.random() < self.risk

    def subscript(self, position: int) -> str:
        if not self.indices:
            return self.pick("1", "2", "n")
        index = self.indices[max(-1 - position, -len(self.indices))]
        if not self.risky():
            return index
        i, j = self.pick(*self.indices), self.pick(*self.indices)
        return self.pick(
            *(f"{i} + 1", f"{i} - 1", f"2 * {i}", f"2 * {i} + 1", f"n + 1 - {i}", f"-{i}", f"{i} + n", f"{i} / 2"),
            *(f"{i} + shift", f"{i} + {j}", f"{i} - {j}", f"order({i})", f"{i} + modulo(t, 2)", "3", "n", j),
            *(f"{i} - n", f"2 * {i} - {j}", f"{i} * shift", f"3 * {i} + 2"),
        )

    def element(self, name: str) -> str:
        if name == "flat":
            stride = self.pick("n", str(SIZE), "5", "shift") if self.risky() else self.pick("n", str(SIZE))
            return f"flat({self.subscript(0)} + {stride} * ({self.subscript(1)} - 1))"
        return f"{name}({', '.join(self.subscript(position) for position in range(RANKS[name]))})"

    def value(self, depth: int = 2) -> str:
        if depth and self.random.random() < 0.7:
            x, y = self.value(depth - 1), self.value(depth - 1)
            return self.pick(f"({x} + {y})", f"({x} - {y})", f"max({x}, {y})", f"mixed({x}, {y})")
        if self.risky():
            return self.pick("s", "t", "top", "work(2)", f"peek({self.subscript(0)})", "global")
        return self.pick(self.element(self.pick(*RANKS)), self.element(self.pick(*RANKS)), "5", *self.indices)

    def small(self) -> str:
        return f"modulo({self.value()}, 97)"

    def statement(self) -> list[str]:
        target = self.element(self.pick(*self.written))
        line, start = self.pick("a", "p", "r%u", "own", "open"), self.subscript(0)
        plain = [
            [f"{target} = {self.small()}"],
            [f"{target} = {self.small()}"],
            [f"t = {self.small()}", f"{target} = t / 2"],
            [f"s = s + modulo({self.value()}, 5)"],
            [f"top = max(top, {self.small()})"],
            [f"if ({self.value(0)} > 9) {target} = {self.small()}"],
            [f"call bump({target}, {self.small()})"],
            ["do l = 1, 3", f"work(l) = {self.small()} + l", "end do", f"{target} = abs(work(3) - work(1))"],
            [f"if ({self.value(0)} > 20) t = {self.small()}"],
            [f"l = {self.subscript(0)}", f"{line}(l) = modulo({line}({self.pick('l', 'l', start)}) + 3, 97)"],
            [f"associate (it => {target})", f"it = modulo(it + {self.value()}, 97)", "end associate"],
            [f"flat(3 * ({start}):3 * ({start}) + {self.pick('2', '2', '3')}) = {self.small()}"],
        ]
        hazards = [
            [f"call tally({self.small()})"],
            [f"global = {self.small()}"],
            [f"work({self.pick('1', '2')}) = {self.small()}"],
            [f"s = modulo(2 * s + {self.value(1)}, 97)"],
            [f"top = min(top, {self.small()})"],
            *([f"if ({self.value(0)} == 7) {jump}"] for jump in ("exit", "cycle") if self.indices),
        ]
        return self.random.choice(hazards if self.risky() else plain)

    def nest(self, depth: int) -> list[str]:
        index = "ijk"[len(self.indices)]
        limits = self.pick("1, n", "1, n", f"1, {SIZE}", "2, n - 1", "n, 1, -1", "1, n, 2", "1, n, shift + 1", "n, 1")
        if self.indices and self.random.random() < 0.15:
            outer = self.indices[-1]
            limits = self.pick(f"{outer}, n", f"{outer} + 1, n", f"1, {outer} - 1", f"{outer}, min({outer} + 1, n)")
        self.indices.append(index)
        lines = [f"do {index} = {limits}"]
        for _ in range(self.random.randint(1, 2) if depth == 1 else int(self.random.random() < 0.25)):
            lines += self.statement()
        if depth > 1:
            lines += self.nest(depth - 1)
        self.indices.pop()
        return [*lines, "end do"]

    def array_statement(self) -> str:
        x, y = (self.pick(*(name for name, rank in RANKS.items() if rank == 1)) for _ in range(2))
        return self.pick(
            *(f"{x} = modulo({x} + {y}, 97)", f"{x}(-35:35) = {y}(-34:36)", f"{x}(-35:35) = {y}(35:-35:-1)"),
            *(f"{x} = {y}(3)", "w = modulo(m + w, 97)", f"m(:, 2) = {y}", "m(3, :) = m(:, 3)", "m(:, 1) = m(:, n)"),
            *(f"s = sum({x})", f"top = maxval({x} - {y})", f"where ({x} > 20) {y} = 1"),
            *(f"s = mod(count({x} > {y}) + sum({y}, {x} > 9), 97)", f"if (any({x} == 7)) {y}(2) = minval({x})"),
            *(f"s = total({x}) - total({y}(1:))", f"if (total({x}) > 80) {y}(1) = total(w(:, 2))"),
            *(f"{x} = cshift({y}, shift)", f"{x} = eoshift({y}, -n, 1)", "w = transpose(m)", "m = transpose(m)"),
            *(f"{x}(1:n) = {y}(n + 1:2 * n)", f"{x}(1:n) = {y}(n:2 * n - 1)", f"{x}(1:39:2) = {y}(2:40:2)"),
            f"where ({x} > 20)\n{y} = {x} / 2\nelsewhere ({y} < 9)\n{x} = {y} + 1\nelsewhere\n{x} = 3\nend where",
            *(f"where ({x}(-39:) > 9) {y}(:39) = 2", f"open(1:n) = {x}(1:n)", f"{x}(1:n) = open(2:n + 1)"),
        )

    def forall(self) -> str:
        self.indices = ["i", "j"][: self.random.randint(1, 2)]
        name = self.pick("m", "w") if len(self.indices) == 2 else self.pick("a", "p", "r%u", "open")
        controls = [f"{index} = 1:n" for index in self.indices]
        controls += [f"{self.element('b')} > 5"][: self.random.randint(0, 1)]
        target = f"{name}({', '.join(self.indices)})"
        source = f"{name}({', '.join(self.subscript(position) for position in reversed(range(len(self.indices))))})"
        self.indices = []
        return f"forall ({', '.join(controls)}) {target} = modulo(3 * {source} + i, 97)"

    def step(self, callees: int) -> list[str]:
        self.risk = self.random.choice((0, 0, 0.1, 0.3))
        depth = self.random.choice((1, 1, 1, 2, 2, 3))
        names = [name for name, rank in RANKS.items() if rank >= min(depth, 2) or self.risky()]
        self.written = self.random.sample([*names, "flat"], 2)
        kind = self.random.random()
        if kind < 0.6:
            return self.nest(depth)
        if kind < 0.75:
            return [self.array_statement() if kind < 0.72 else self.forall()]
        if kind < 0.85 and callees:
            return [f"call case{self.random.randrange(callees)}({self.pick('d', 'own')}, open)"]
        return self.statement() if kind < 0.95 else [f"print *, i, j, t, {self.element(self.pick(*RANKS))}"]

    def procedure(self, number: int) -> list[str]:
        lines = [f"subroutine case{number}(d, open)", "integer :: d(-40:), open(-40:*), own(-40:40), work(3)"]
        lines.append("integer :: i, j, k, l, s, t, top, time")
        lines += ["own = 2; work = 1; i = 0; j = 0; s = 0; t = 1; top = 3", "do time = 1, 2"]
        for _ in range(3):
            lines += self.step(min(number, 4))
        shown = self.random.sample(["i", "j", "t", "work", "digest(own)"], 2)
        return [*lines, "end do", f"print *, s, top, {', '.join(shown)}", "end subroutine"]


def source(seed: int, count: int) -> str:
    lines = [DATA, "module cases", "use data", "implicit none", "contains"]
    for number in range(count):
        lines += Case(f"{seed}.{number}").procedure(number)
    lines += ["end module", "program main", "use cases", "integer :: given(162), more(81)", "given = 4; more = 6"]
    arrays = ("a", "b", "whole", "flat", "[m]", "[w]", "r%u", "r%v", "given", "more")
    for number in range(count):
        lines += [f"call reset({number})", f"call case{number}(given({('1:81', '::2')[number % 2]}), more)"]
        lines.append(f"call show({number})")
    lines += ["contains", "subroutine show(case)", "integer :: case"]
    lines.append(f"print *, 'case', case, calls, global, {', '.join(f'digest({name})' for name in arrays)}")
    return "\n".join([*lines, "end subroutine", "end program", ""])


def output(folder: Path, *command: str) -> str:
    environment = {**os.environ, "CUFC_OFFLOAD": "always"}
    run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    if run.returncode:
        sys.exit(f"{' '.join(command)} failed in {folder}:\n{run.stderr[-2000:]}")
    return run.stdout if command[0].startswith("./") else run.stderr


def check(folder: Path, seed: int, count: int) -> None:
    (folder / "nests.f90").write_text(source(seed, count))
    output(folder, os.environ.get("FC", "gfortran"), "-ffree-line-length-none", "nests.f90", "-o", "plain")
    report = output(folder, os.environ.get("CUFC", "cufc"), "--offload", "-Minfo", "nests.f90", "-o", "offloaded")
    expected, found = output(folder, "./plain"), output(folder, "./offloaded")
    offloaded, refused = report.count(": offloaded, parallel"), report.count(": not offloaded")
    if expected != found:
        kept = Path(f"nests-{seed}.f90")
        kept.write_text(source(seed, count))
        lines = zip(expected.splitlines(), found.splitlines(), strict=False)
        sys.exit(f"{kept} differs:\n" + "\n".join(next(pair for pair in lines if pair[0] != pair[1])))
    if min(offloaded, refused) < count // 2:
        sys.exit(f"seed {seed} tests too little: {offloaded} statements were offloaded and {refused} were not")
    print(f"seed {seed}: the outputs agree; {offloaded} statements were offloaded and {refused} were not", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="of the first program")
    parser.add_argument("--programs", type=int, default=1)
    parser.add_argument("--cases", type=int, default=40, help="procedures in each program")
    options = parser.parse_args()
    for seed in range(options.seed, options.seed + options.programs):
        with tempfile.TemporaryDirectory() as folder:
            check(Path(folder), seed, options.cases)
    print("PASS")


if __name__ == "__main__":
    main()
