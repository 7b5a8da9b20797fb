"""The data and procedures that every program has, and what the generator knows of each array.

Indices lie in 1..SIZE. Integers stay small and reals are small multiples of 1/4, so nothing overflows or rounds.
"""

from dataclasses import dataclass
from enum import Enum

SIZE = 12


class Route(Enum):
    OFFLOAD = "offload"
    CONCURRENT = "concurrent"
    ACC = "acc"
    CUF = "cuf"


class Kind(Enum):
    INTEGER = "integer"
    REAL = "real"
    STRING = "string"
    STRUCTURE = "structure"


class Reach(Enum):
    """The subscripts that are within bounds."""

    NARROW = "0..13"
    WIDE = "-39..40"
    FLAT = "-500..2100"


@dataclass(frozen=True)
class Array:
    name: str
    storage: str  # arrays overlap if, and only if, they have this in common
    kind: Kind = Kind.INTEGER
    rank: int = 1
    reach: Reach = Reach.WIDE
    view: str = "whole"  # with this in common too, the same subscripts mean the same element
    is_sequence: bool = True  # an element may be passed for an array
    is_target: bool = False
    section: str = ""  # of an assumed-size array: what stands for all of it

    @property
    def whole(self) -> str:
        return self.name + self.section

    @property
    def in_clause(self) -> str:
        return self.whole.partition("%")[0]


COMMON_ARRAYS = (
    Array("a", "a", is_target=True),
    Array("b", "b", is_target=True),
    Array("x", "x", Kind.REAL),
    Array("y", "y", Kind.REAL),
    Array("r%u", "r%u"),
    Array("r%v", "r%v", Kind.REAL),
    Array("cells", "cells", Kind.STRUCTURE),
    Array("tags", "tags", Kind.STRING),
    Array("m", "m", rank=2),
    Array("w", "w", Kind.REAL, rank=2),
    Array("mesh", "mesh", Kind.STRUCTURE, rank=2, reach=Reach.NARROW),
    Array("cube", "cube", rank=3, reach=Reach.NARROW),
    Array("flat", "flat", reach=Reach.FLAT),
    Array("own", "own"),
    Array("open", "open", section="(-40:40)"),
)
ALLOCATABLE_COMPONENT = Array("h%z", "h%z", Kind.REAL)
EQUIVALENCED_ARRAYS = (Array("left", "left"), Array("right", "left", view="shifted"))

# Each is set before use wherever a loop has it: its declaration, a first value, and an integer that shows it.
TEMPORARIES = {
    "t": ("integer :: t", "1", "t"),
    "f": ("real(8) :: f", "0.5d0", "nint(4 * f)"),
    "work": ("integer :: work(3)", "2", "work(1) + 2 * work(2) - work(3)"),
    "item": ("type(cell) :: item", "cell(1, 2d0, 3)", "weight(item)"),
    "word": ("character(4) :: word", "'none'", "code(word)"),
    "at": ("integer :: at", "1", "at"),
    "part": ("integer :: part", "0", "part"),
    "outer1": ("integer :: outer1", "0", "outer1"),
    "outer2": ("integer :: outer2", "0", "outer2"),
}

# DATA_SPACE and BOTH_SIDES are macros, which are empty unless cufc compiles CUDA Fortran.
MODULE = f"""\
module data
implicit none
type pair
integer :: u(-40:40)
real(8) :: v(-40:40)
end type
type cell
integer :: id
real(8) :: mass
integer :: v(3)
end type
type holder
real(8), allocatable DATA_SPACE :: z(:)
end type
integer, target DATA_SPACE :: a(-40:40), b(-40:40), spare(-40:40)
real(8), target DATA_SPACE :: x(-40:40)
real(4) DATA_SPACE :: y(-40:40)
integer DATA_SPACE :: m(-40:40, -40:40), flat(-500:2100), repeats({SIZE}), shuffled({SIZE})
integer, allocatable DATA_SPACE :: cube(:, :, :)
real(8), allocatable DATA_SPACE :: w(:, :)
integer, pointer DATA_SPACE :: p(:)
real(8), pointer DATA_SPACE :: q(:)
real(8), allocatable, target DATA_SPACE :: heap(:)
type(pair) DATA_SPACE :: r
type(cell) DATA_SPACE :: cells(-40:40)
type(cell), allocatable DATA_SPACE :: mesh(:, :)
character(4) DATA_SPACE :: tags(-40:40)
type(holder) :: h
integer, target DATA_SPACE :: given(162)
integer DATA_SPACE :: more(81), matrix(0:19, 0:19)
integer :: left(-40:40), right(-40:40)
equivalence (left(1), right(0))
integer :: n = {SIZE}, shift = 1, first, last, step, calls = 0, global = 0
logical :: picked(0:{SIZE}, 0:{SIZE}, 0:{SIZE})
contains
BOTH_SIDES pure integer function mixed(i, j)
!$acc routine seq
integer, intent(in) :: i, j
mixed = 3 * i - j
end function
BOTH_SIDES elemental real(8) function blend(u, v)
!$acc routine seq
real(8), intent(in) :: u, v
blend = abs(u - 2 * v) + 0.25d0
end function
BOTH_SIDES pure integer function weight(c)
!$acc routine seq
type(cell), intent(in) :: c
weight = modulo(c%id + nint(4 * c%mass) + c%v(1) + 2 * c%v(2) + 3 * c%v(3), 97)
end function
BOTH_SIDES pure integer function code(text)
!$acc routine seq
character(*), intent(in) :: text
integer :: i
code = 0
do i = 1, len(text)
code = modulo(3 * code + iachar(text(i:i)), 97)
end do
end function
BOTH_SIDES pure integer function total(v)
!$acc routine seq
integer, intent(in) :: v(:)
integer :: i
total = 0
do i = 1, size(v)
total = modulo(2 * total + v(i), 97)
end do
end function
BOTH_SIDES pure integer function triple(v)
!$acc routine seq
integer, intent(in) :: v(3)
triple = modulo(v(1) + 2 * v(2) - v(3), 97)
end function
BOTH_SIDES pure subroutine bump(i, j)
!$acc routine seq
integer, intent(inout) :: i
integer, intent(in) :: j
i = modulo(i + j, 97)
end subroutine
BOTH_SIDES pure subroutine fill(v, length, start)
!$acc routine seq
integer, intent(in) :: length, start
integer, intent(out) :: v(length)
integer :: i
do i = 1, length
v(i) = start + i
end do
end subroutine
BOTH_SIDES pure subroutine rotate(v, by)
!$acc routine seq
integer, intent(inout) :: v(:)
integer, value :: by
by = modulo(v(1) + by, 97)
v(1) = v(2)
v(2) = v(3)
v(3) = by
end subroutine
pure integer function biased(i)
integer, intent(in) :: i
biased = i + global
end function
pure integer function peek(i)
integer, intent(in) :: i
peek = b(i)
end function
subroutine tally(i)
integer, intent(in) :: i
calls = modulo(3 * calls + i, 97)
end subroutine
function noise(length, seed)
integer, intent(in) :: length, seed
integer :: noise(length), i, state
state = seed
do i = 1, length
state = modulo(state * 75 + 74, 65537)
noise(i) = modulo(state, 37)
end do
end function
function some_cells(length, seed)
integer, intent(in) :: length, seed
type(cell) :: some_cells(length)
integer :: v(length + 2), i
v = noise(length + 2, seed)
some_cells = [(cell(v(i), 0.25d0 * v(i + 1), v(i:i + 2)), i = 1, length)]
end function
integer function digest(v)
integer, intent(in) :: v(:)
integer :: i
digest = 0
do i = 1, size(v)
digest = modulo(digest * 31 + v(i), 1000003)
end do
end function
subroutine reset(seed)
integer, intent(in) :: seed
integer :: i
if (.not. allocated(w)) allocate (w(-40:40, -40:40), cube(0:13, 0:13, 0:13), mesh(0:13, 0:13))
if (.not. allocated(heap)) allocate (heap(-40:40), h%z(-40:40))
a = noise(81, seed); b = noise(81, seed + 1); spare = noise(81, seed + 2); flat = noise(2601, seed + 3)
given = noise(162, seed + 4); more = noise(81, seed + 5); matrix = reshape(noise(400, seed + 6), [20, 20])
x = 0.25d0 * noise(81, seed + 7); y = 0.5 * noise(81, seed + 8)
heap = 0.75d0 * noise(81, seed + 9); h%z = 0.5d0 * noise(81, seed + 10)
m = reshape(noise(81**2, seed + 11), [81, 81]); w = reshape(0.25d0 * noise(81**2, seed + 12), [81, 81])
cube = reshape(noise(14**3, seed + 13), [14, 14, 14]); left = noise(81, seed + 18); right(40) = 1
r = pair(noise(81, seed + 14), 0.25d0 * noise(81, seed + 15))
cells = some_cells(81, seed + 16); mesh = reshape(some_cells(14**2, seed + 17), [14, 14])
tags = [(achar(97 + modulo(i, 26)) // 'b' // achar(97 + modulo(i * i, 5)) // ' ', i = 1, 81)]
repeats = [(1 + modulo(i * i, {SIZE}), i = 1, {SIZE})]; shuffled = [(1 + modulo(5 * i, {SIZE}), i = 1, {SIZE})]
first = 1; last = n; step = 1; calls = 0; global = 0
end subroutine
"""

# How each array is shown: the declaration of a copy on the host, and integers that stand for that.
SHOWN = {
    **{name: ("integer :: copy(81)", "copy") for name in ("a", "b", "spare", "more", "left", "right")},
    **{name: ("real(8) :: copy(81)", "nint(4 * copy)") for name in ("x", "heap", "h%z")},
    "y": ("real(4) :: copy(81)", "nint(4 * copy)"),
    "given": ("integer :: copy(162)", "copy"),
    "flat": ("integer :: copy(2601)", "copy"),
    "m": ("integer :: copy(81, 81)", "[copy]"),
    "matrix": ("integer :: copy(20, 20)", "[copy]"),
    "cube": ("integer :: copy(14, 14, 14)", "[copy]"),
    "w": ("real(8) :: copy(81, 81)", "[nint(4 * copy)]"),
    "r": ("type(pair) :: copy", "[copy%u, nint(4 * copy%v)]"),
    "cells": ("type(cell) :: copy(81)", "[(weight(copy(i)), i = 1, 81)]"),
    "mesh": ("type(cell) :: copy(14, 14)", "[((weight(copy(i, j)), i = 1, 14), j = 1, 14)]"),
    "tags": ("character(4) :: copy(81)", "[(code(copy(i)), i = 1, 81)]"),
}


def module_lines() -> list[str]:
    lines = [*MODULE.splitlines(), "subroutine show(case)", "integer, intent(in) :: case", "integer :: i, j"]
    for name, (declaration, integers) in SHOWN.items():
        lines += ["block", declaration, f"copy = {name}", f"print *, 'case', case, '{name}', digest({integers})"]
        lines.append("end block")
    return [*lines, "print *, 'case', case, calls, global", "end subroutine", "end module"]
