"""Which elements may a statement touch, and what expressions can be made of them?

A nest divides each array that it writes among the iterations of its parallel loops, and each iteration keeps to its
share. So they are independent by construction. A nest that promises nothing also takes risks, which break the rule.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import TypeVar

from data import SIZE, Array, Kind, Reach, Route

T = TypeVar("T")

# Subscripts that differ for each value of an index, each with some that are never equal to it.
NARROW_SHARES: dict[str, tuple[str, ...]] = {
    "@": ("0", "n + 1"),
    "@ + 1": ("1",),
    "n + 1 - @": ("0",),
    "@ - shift": ("n",),
    "shuffled(@)": ("0",),
}
TRIPLE_SHARE = "3 * @"  # the next two elements belong to it too
WIDE_SHARES: dict[str, tuple[str, ...]] = {
    **NARROW_SHARES,
    "@": ("@ + n", "-@", "0"),
    "2 * @": ("2 * @ + 1", "2 * @ - 1"),
    "-@": ("@", "repeats(@)"),
    "@ * shift": ("-@",),
    TRIPLE_SHARE: ("-@",),
}
# Any subscripts, of two indices.
WITHIN_SIZE = ("@", "n + 1 - @", "repeats(@)", "shuffled(@)", "(@ + 1) / 2", "3", "n")
NARROW_SUBSCRIPTS = (*WITHIN_SIZE, "@ + 1", "@ - 1", "@ + shift", "@ / 2", "abs(@ - #)")
WIDE_SUBSCRIPTS = (*NARROW_SUBSCRIPTS, "2 * @", "2 * @ + 1", "-@", "@ + n", "@ + #", "@ - #", "2 * @ - #", "3 * @ + 2")


class Dice(Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, *choices: T) -> T:
        return self.choice(choices)


@dataclass(frozen=True)
class Share:
    """An iteration's part of an array."""

    view: str
    indices: frozenset[str]  # that tell the parts apart
    dimensions: tuple[tuple[str, str] | None, ...]  # an index and a subscript of it, or None for the whole dimension
    strides: tuple[tuple[str, str], ...] = ()  # of a flat array instead: each index, with its stride


@dataclass
class Usage:
    """The arrays that a region names, for its data clauses."""

    named: list[Array] = field(default_factory=list)
    written: list[Array] = field(default_factory=list)


class Accesses:
    """Makes the designators and expressions of one nest, or of one statement outside loops."""

    def __init__(self, dice: Dice, route: Route, arrays: Sequence[Array], usage: Usage) -> None:
        self.dice, self.route, self.arrays, self.usage = dice, route, list(arrays), usage
        self.risk = 0.0  # how likely each choice is to bring a dependence
        self.shares: dict[str, Share] = {}  # by storage
        self.indices: list[str] = []  # of the loops around the statement, outermost first
        self.parallel: set[str] = set()  # the indices of the nest whose iterations must be independent
        self.unsettled: set[str] = set()  # for a mask: its own indices, whose shares it need not keep to
        self.values = ["5", "n"]  # integers that may be read here
        self.risky_values = ["n"]

    def risky(self) -> bool:
        return self.dice.chance(self.risk)

    @property
    def may_use_module_data_in_calls(self) -> bool:
        return self.route in (Route.OFFLOAD, Route.CONCURRENT)

    def divide(self, array: Array, indices: Sequence[str]) -> None:
        order = list(indices)[::-1] if self.dice.chance(0.7) else self.dice.sample(indices, len(indices))
        if array.reach is Reach.FLAT:
            row = self.dice.pick("n", str(SIZE), "(n + 1)")
            strides = tuple(zip(order, ("1", row, f"{row} * {row}"), strict=False))
            self.shares[array.storage] = Share(array.view, frozenset(order), (), strides)
            return
        forms = list(WIDE_SHARES if array.reach is Reach.WIDE else NARROW_SHARES)
        dimensions: list[tuple[str, str] | None] = [
            (index, self.dice.pick("@", self.dice.choice(forms))) for index in order
        ]
        while len(dimensions) < array.rank:
            dimensions.insert(self.dice.pick(0, 0, len(dimensions)), None)
        self.shares[array.storage] = Share(array.view, frozenset(order), tuple(dimensions))

    # Arrays.

    def can_read(self, array: Array) -> bool:
        return array.storage not in self.shares or self.shares[array.storage].view == array.view

    def can_write(self, array: Array) -> bool:
        if not self.indices:
            return True
        share = self.shares.get(array.storage)
        return share is not None and share.view == array.view and self.parallel & set(self.indices) <= share.indices

    def candidates(self, writes: bool) -> list[Array]:
        if self.risky():
            return self.arrays
        if writes or self.dice.chance(0.3):
            return [array for array in self.arrays if self.can_write(array)]
        return [array for array in self.arrays if self.can_read(array)]

    def readable(self) -> Array:
        return self.dice.choice(self.candidates(False) or [array for array in self.arrays if self.can_read(array)])

    def note(self, array: Array, writes: bool = False) -> str:
        self.usage.named.append(array)
        if writes:
            self.usage.written.append(array)
        return array.name

    # Subscripts.

    def any_of(self, forms: Sequence[str]) -> str:
        one, other = (self.dice.choice(self.indices or ["2", "n"]) for _ in range(2))
        return self.dice.choice(forms).replace("@", one).replace("#", other)

    def free_subscript(self, array: Array, dimension: int) -> str:
        if self.indices and self.dice.chance(0.5):
            return self.indices[max(-1 - dimension, -len(self.indices))]
        return self.any_of(NARROW_SUBSCRIPTS if array.reach is Reach.NARROW else WIDE_SUBSCRIPTS)

    def index_value(self, index: str) -> str:
        """Outside the loop over an index, a statement may touch the share of any of its iterations."""
        return index if index in self.indices and index not in self.unsettled else f"({self.any_of(WITHIN_SIZE)})"

    def subscripts(self, array: Array, writes: bool) -> list[str]:
        share = self.shares.get(array.storage)
        if share is None:
            return [self.free_subscript(array, dimension) for dimension in range(array.rank)]
        if share.strides:
            strides = [(index, self.dice.pick("5", "shift") if self.risky() else by) for index, by in share.strides]
            terms = (f"{by} * ({self.index_value(index)} - 1)".removeprefix("1 * ") for index, by in strides)
            return [" + ".join(terms) + (" + 1" if self.risky() else "")]
        subscripts = []
        for dimension, part in enumerate(share.dimensions):
            if part is None or self.risky():
                subscripts.append(self.free_subscript(array, dimension))
                continue
            index, form = part
            if not writes and self.dice.chance(0.15):
                form = self.dice.choice((WIDE_SHARES if array.reach is Reach.WIDE else NARROW_SHARES)[form])
            subscripts.append(form.replace("@", self.index_value(index)))
        return subscripts

    # Designators.

    def element(self, array: Array, writes: bool = False) -> str:
        return f"{self.note(array, writes)}({', '.join(self.subscripts(array, writes))})"

    def number(self, array: Array, writes: bool = False) -> tuple[str, Kind]:
        """An element, or a numeric component of it."""
        element = self.element(array, writes)
        if array.kind is not Kind.STRUCTURE:
            return element, array.kind
        component = self.dice.pick("id", "mass", "v(2)", f"v(1 + modulo({self.any_of(WITHIN_SIZE)}, 3))")
        return f"{element}%{component}", Kind.REAL if component == "mass" else Kind.INTEGER

    def three(self, array: Array, writes: bool = False) -> tuple[str, str] | None:
        """Three integers in a row: as a section, and as what may be passed for a sequence."""
        if array.kind is Kind.STRUCTURE:
            element = self.element(array, writes)
            return f"{element}%v", f"{element}%v{self.dice.pick('', '(1)')}"
        share = self.shares.get(array.storage)
        if share is None or self.risky():
            dimensions = list(range(array.rank))
        else:
            dimensions = [at for at, part in enumerate(share.dimensions) if part is None or part[1] == TRIPLE_SHARE]
        if array.kind is not Kind.INTEGER or not dimensions:
            return None
        at, subscripts = self.dice.choice(dimensions), self.subscripts(array, writes=True)
        if array.reach is Reach.NARROW:
            subscripts[at] = self.dice.pick("1", "n - 1")
        start = subscripts[at]
        element = f"{self.note(array, writes)}({', '.join(subscripts)})"
        subscripts[at] = self.dice.pick(*[f"{start}:{start} + 2"] * 3, f"{start} + 2:{start}:-1")
        section = f"{array.name}({', '.join(subscripts)})"
        return section, element if at == 0 and array.is_sequence else section

    # Expressions.

    def read_by_call(self) -> str | None:
        array = self.readable()
        is_free = array.storage not in self.shares or self.risky()
        if is_free and array.kind is Kind.INTEGER and array.rank == 1 and array.reach is Reach.WIDE:
            if array.name == "b" and self.may_use_module_data_in_calls:
                return f"peek({self.free_subscript(array, 0)})"
            if self.dice.chance(0.4):
                self.note(array)
                return f"total({self.dice.pick(array.whole, array.name + '(1:n:2)')})"
        three = self.three(array)
        if three is None:
            return None
        return self.dice.pick(f"total({three[0]})", f"triple({three[1]})", f"maxval({three[0]})")

    def integer_operand(self) -> str:
        if self.risky():
            return self.dice.choice(self.risky_values)
        if self.dice.chance(0.25):
            return self.dice.pick(*self.values, *self.indices)
        call = self.read_by_call() if self.dice.chance(0.15) else None
        if call:
            return call
        array = self.readable()
        if array.kind is Kind.STRING:
            return self.dice.pick("code(@)", "len_trim(@)", "iachar(@(1:1))").replace("@", self.element(array))
        if array.kind is Kind.STRUCTURE and self.dice.chance(0.3):
            return f"weight({self.element(array)})"
        number, kind = self.number(array)
        return number if kind is Kind.INTEGER else f"int(4 * {number})"

    def integer(self, depth: int = 1) -> str:
        if not depth or self.dice.chance(0.3):
            return self.integer_operand()
        one, other = self.integer(depth - 1), self.integer(depth - 1)
        if self.may_use_module_data_in_calls and self.dice.chance(0.1):
            return f"biased({one} + {other})"
        return self.dice.pick("(@ + #)", "(@ - #)", "max(@, #)", "mixed(@, #)").replace("@", one).replace("#", other)

    def real_operand(self) -> str:
        array = self.readable()
        if array.kind is Kind.REAL:
            return f"dble({self.element(array)})" if array.storage == "y" else self.element(array)
        return f"0.25d0 * {self.integer_operand()}"

    def small(self, kind: Kind = Kind.INTEGER) -> str:
        """A value that is fit to be stored."""
        if kind is Kind.INTEGER:
            return f"modulo({self.integer()}, 97)"
        if kind is Kind.STRING:
            return f"achar(97 + modulo({self.integer(0)}, 26)) // {self.dice.pick(repr('x'), repr('long'))}"
        if kind is Kind.STRUCTURE:
            return f"cell({self.small()}, 0.75d0, [1, {self.dice.pick(*self.values, *self.indices)}, 3])"
        form = self.dice.pick("@ + #", "3 * @ - #", "min(@, #)", "blend(@, #)")
        return f"modulo({form.replace('@', self.real_operand()).replace('#', self.real_operand())}, 64d0)"

    def condition(self) -> str:
        return self.dice.pick("@ > 9", "modulo(@, 3) /= 0", "@ < 20").replace("@", self.integer_operand())
