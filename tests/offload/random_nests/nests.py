"""Loop nests, in the spelling of each route."""

from dataclasses import dataclass, replace
from enum import Enum

from access import Accesses
from data import SIZE, TEMPORARIES, Array, Kind, Reach, Route
from statements import Lines, Needs, Statements, for_cufc

BEGIN_MARK, END_MARK = "! nest", "! end of nest"
LIMITS = (
    *[("1", "n")] * 6,
    *[("first", "last", "step")] * 2,
    *(("1", str(SIZE)), ("2", "n - 1"), ("n", "1", "-1"), ("1", "n", "2"), ("1", "n", "shift + 1")),
    *(("n", "2", "-3 * shift"), ("1", "last")),
)
EMPTY_LIMITS = (("n", "1"), ("1", "n", "-shift"), ("1", "0"))
TRIANGULAR_LIMITS = (("@", "n"), ("@ + 1", "n"), ("1", "@ - 1"), ("@", "min(@ + 1, n)"), ("1", "repeats(@)"))


@dataclass(frozen=True)
class Group:
    """Loops that one directive, or one DO CONCURRENT, covers."""

    indices: tuple[str, ...]
    is_parallel: bool


class Nest:
    """Plain DO loops, which promise nothing, so they may hold anything."""

    is_promised = False
    scratch_chance = 0.1  # that the iterations share scratch space which no clause makes private

    def __init__(self, accesses: Accesses) -> None:
        self.accesses, self.dice = accesses, accesses.dice
        self.statements = Statements(accesses, self.is_promised)
        self.groups = self.choose_groups()
        parallel = [index for group in self.groups if group.is_parallel for index in group.indices]
        accesses.parallel = set(parallel)
        if not self.is_promised:
            accesses.risk = self.dice.pick(0, 0, 0, 0.05, 0.2)
        if self.dice.chance(self.scratch_chance):
            self.choose_scratch()
        # The first array can be written at any depth, and the others at least in the outermost parallel loop.
        for count in (len(parallel), self.dice.randint(1, len(parallel)), len(parallel))[: self.dice.randint(1, 3)]:
            roomy = [array for array in accesses.arrays if array.rank >= count or array.reach is Reach.FLAT]
            array = self.dice.choice(roomy)
            if array.storage not in accesses.shares:
                accesses.divide(array, parallel[:count])

    def choose_groups(self) -> list[Group]:
        groups: list[Group] = []
        for index in "ijk"[: self.dice.pick(1, 1, 1, 2, 2, 2, 3)]:
            if groups and groups[-1].is_parallel and self.is_promised and self.dice.chance(0.45):
                groups[-1] = Group((*groups[-1].indices, index), True)
            else:
                groups.append(Group((index,), not groups or self.dice.chance(0.65)))
        return groups

    def choose_scratch(self) -> None:
        arrays = self.accesses.arrays
        if self.dice.chance(0.3):
            self.statements.may_use_table = True
            return
        chosen = self.dice.choice([array for array in arrays if array.rank == 1 and array.kind is Kind.INTEGER])
        names = [array for array in arrays if array.storage == chosen.storage]
        self.statements.scratch = [array for array in names if array.view == chosen.view]
        self.accesses.arrays = [array for array in arrays if array not in names]

    def limits(self) -> tuple[str, ...]:
        """Called outside the group, so only the indices of other groups can shape it."""
        if self.accesses.indices and self.dice.chance(0.15):
            return tuple(limit.replace("@", self.accesses.indices[-1]) for limit in self.dice.choice(TRIANGULAR_LIMITS))
        return self.dice.choice(EMPTY_LIMITS if self.dice.chance(0.03) else LIMITS)

    def some_statements(self, count: int) -> Lines:
        return [line for _ in range(count) for line in self.statements.statement()]

    def body(self, depth: int) -> Lines:
        if depth + 1 == len(self.groups):
            return self.some_statements(self.dice.pick(1, 1, 2, 2, 3))
        lines, values = self.some_statements(self.dice.chance(0.2)), self.accesses.values
        if self.dice.chance(0.25):
            name = f"outer{depth + 1}"
            lines.append(f"{name} = {self.accesses.small()}")
            self.statements.needs.private.add(name)
            self.statements.clobbered.add(name)
            self.accesses.values = [*values, name, name]
        for _ in range(self.dice.pick(1, 1, 1, 1, 2)):
            lines += self.loops(depth + 1)
        self.accesses.values = values
        return lines + self.some_statements(self.dice.chance(0.2))

    def loops(self, depth: int = 0) -> Lines:
        group, around = self.groups[depth], self.statements.needs
        limits = {index: self.limits() for index in group.indices}
        needs = self.statements.needs = Needs()
        self.accesses.indices += group.indices
        lines = self.enclose(depth, limits, needs, self.body(depth))
        del self.accesses.indices[-len(group.indices) :]
        around.reduced |= needs.reduced
        if not group.is_parallel:
            around.private |= needs.private
        self.statements.needs = around
        return lines

    def enclose(self, depth: int, limits: dict[str, tuple[str, ...]], needs: Needs, body: Lines) -> Lines:
        heads = [f"do {index} = {', '.join(values)}" for index, values in limits.items()]
        return [*self.directive(depth, needs), *heads, *body, *["end do"] * len(heads)]

    def directive(self, depth: int, needs: Needs) -> Lines:
        return []

    def redefinitions(self, kept: list[str]) -> Lines:
        """Statements that define again what the nest leaves undefined, as far as it is read later."""
        if not self.is_promised:
            return []
        lines = [f"{name} = {TEMPORARIES[name][1]}" for name in kept if name in self.statements.clobbered]
        lines += [f"{array.name}(0:40) = 3" for array in self.statements.scratch[:1]]
        return lines + ["table(1:3) = 0"] * self.statements.may_use_table


def reduction_clauses(keyword: str, needs: Needs) -> str:
    return "".join(f" {keyword}({operator}:{name})" for name, operator in needs.reduced.items())


def list_clause(keyword: str, names: list[str]) -> str:
    return f" {keyword}({', '.join(sorted(set(names)))})" if names else ""


class ConcurrentNest(Nest):
    is_promised = True
    scratch_chance = 0.25

    def mask(self, group: Group, is_disturbed: bool) -> str:
        accesses = self.accesses
        accesses.unsettled = set(group.indices) if is_disturbed else set()
        divided = [array for array in accesses.arrays if array.storage in accesses.shares and accesses.can_read(array)]
        number, kind = accesses.number(self.dice.choice(divided))
        mask = f"{number} > {repr('k') if kind is Kind.STRING else 6}" if is_disturbed else accesses.condition()
        accesses.unsettled = set()
        return mask

    def enclose(self, depth: int, limits: dict[str, tuple[str, ...]], needs: Needs, body: Lines) -> Lines:
        group = self.groups[depth]
        if not group.is_parallel:
            return super().enclose(depth, limits, needs, body)
        controls = [f"{index} = {':'.join(values)}" for index, values in limits.items()]
        head = f"do concurrent ({', '.join(self.dice.sample(controls, len(controls)))}"
        locality = list_clause("local", [name for name in sorted(needs.private) if self.dice.chance(0.3)])
        if self.statements.may_use_table and self.dice.chance(0.3):
            locality += " local_init(table)"
        locality += reduction_clauses("reduce", needs)
        if self.dice.chance(0.7):
            return [*for_cufc([f"{head}){locality}"], [f"{head})"]), *body, "end do"]
        # gfortran evaluates a mask as it goes, and the standard before any iteration; so it is given the outcome.
        mask = self.mask(group, is_disturbed=self.dice.chance(0.4))
        picked = f"picked({', '.join([*self.accesses.indices, '0', '0'][:3])})"
        beforehand = [f"{head})", f"{picked} = {mask}", "end do", f"{head}, {picked})"]
        return [*for_cufc([f"{head}, {mask}){locality}"], beforehand), *body, "end do"]


class KernelLoopNest(Nest):
    is_promised = True
    scratch_chance = 0

    def choose_groups(self) -> list[Group]:
        outermost, *others = super().choose_groups()
        return [outermost, *(Group((index,), False) for group in others for index in group.indices)]

    def directive(self, depth: int, needs: Needs) -> Lines:
        if depth:
            return []
        count = len(self.groups[0].indices)
        block = ("64", "(32, 4)", "(8, 4, 2)")[count - 1]
        launch = self.dice.pick("", " <<<*, *>>>", f" <<<*, {block}>>>", " <<<*, *, stream=0>>>")
        reductions = reduction_clauses("reduce", needs) if self.dice.chance(0.4) else ""
        return [f"!$cuf kernel do({count}){launch}{reductions}"]


class Construct(Enum):
    KERNELS = "kernels"
    PARALLEL = "parallel"
    SINGLE_GANG = "parallel num_gangs(1)"


# The levels of parallelism that nested loops may name, by their number.
LEVELS = {
    1: [[""], ["gang"], ["gang"], ["gang vector"], ["gang worker"]],
    2: [["", ""], ["gang", "vector"], ["gang", "worker"], ["gang worker", "vector"]],
    3: [["", "", ""], ["gang", "worker", "vector"]],
}
LEVELS_WITHIN_GANG = {1: [["vector"], ["worker"], ["worker vector"]], 2: [["worker", "vector"]]}


class AccNest(Nest):
    """Loops with OpenACC's directives."""

    is_promised = True
    scratch_chance = 0

    def __init__(self, accesses: Accesses, construct: Construct) -> None:
        self.construct = construct
        super().__init__(accesses)
        depths = [depth for depth, group in enumerate(self.groups) if group.is_parallel]
        levels = self.dice.choice((LEVELS_WITHIN_GANG if construct is Construct.SINGLE_GANG else LEVELS)[len(depths)])
        self.levels = dict(zip(depths, levels, strict=True))
        leaves_lanes = levels[0] != "" and "vector" not in levels[-1]
        self.statements.has_free_lanes = leaves_lanes and self.dice.chance(0.8)
        # A FIRSTPRIVATE array is a gang's, so it is scratch space only if no other level shares the loop.
        self.statements.may_use_table = construct is Construct.PARALLEL and levels == ["gang"] and self.dice.chance(0.4)

    def choose_groups(self) -> list[Group]:
        groups = super().choose_groups()
        return groups[: len(LEVELS_WITHIN_GANG)] if self.construct is Construct.SINGLE_GANG else groups

    def directive(self, depth: int, needs: Needs) -> Lines:
        group, reductions = self.groups[depth], reduction_clauses("reduction", needs)
        is_kernels = self.construct is Construct.KERNELS
        if not group.is_parallel:
            return [f"!$acc loop seq{reductions}"] if is_kernels or self.dice.chance(0.5) else []
        clauses = f" {self.levels[depth]}".rstrip() + " independent" * is_kernels
        if len(group.indices) > 1:
            clauses += f" collapse({len(group.indices)})"
        return [f"!$acc loop{clauses}{list_clause('private', list(needs.private))}{reductions}"]


def counted(lines: Lines) -> Lines:
    return [BEGIN_MARK, *lines, END_MARK]


def second_name(accesses: Accesses) -> Array:
    """Gives one of the arrays an associate name too, and returns that array."""
    array = accesses.dice.choice([array for array in accesses.arrays if not array.section])
    accesses.arrays += [replace(array, name="alias", is_sequence=False)] * 3
    return array


NESTS = {Route.OFFLOAD: Nest, Route.CONCURRENT: ConcurrentNest, Route.CUF: KernelLoopNest}
