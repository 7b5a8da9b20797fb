"""The statements of a loop's body."""

from collections.abc import Callable
from dataclasses import dataclass, field

from access import WITHIN_SIZE, Accesses
from data import TEMPORARIES, Array, Kind, Reach, Route

Lines = list[str]

# For each variable its operator, and an update by an integer (@), a real (#) or a condition (?).
REDUCTIONS = {
    "s": ("+", "s = s + modulo(@, 5)"),
    "mass": ("+", "mass = mass + #"),
    "top": ("max", "top = max(top, modulo(@, 997))"),
    "low": ("min", "low = min(# - 9, low)"),
    "bits": ("ieor", "bits = ieor(bits, modulo(@, 256))"),
    "seen": (".or.", "seen = seen .or. ?"),
}


def for_cufc(lines: Lines, for_gfortran: Lines) -> Lines:
    return lines if lines == for_gfortran else ["#ifdef __CUFC__", *lines, "#else", *for_gfortran, "#endif"]


@dataclass
class Needs:
    """What the statements in a loop ask of its clauses."""

    private: set[str] = field(default_factory=set)
    reduced: dict[str, str] = field(default_factory=dict)  # the operator of each variable


class Statements:
    def __init__(self, accesses: Accesses, is_promised: bool) -> None:
        self.accesses, self.dice, self.route = accesses, accesses.dice, accesses.route
        self.is_promised = is_promised
        self.needs = Needs()
        self.clobbered: set[str] = set()  # the temporaries that the nest sets
        self.scratch: list[Array] = []  # the names of one array, whose elements 0..40 the iterations share
        self.may_use_table = False  # `table`, whose first three elements they share, and whose others they read
        self.has_free_lanes = False  # OpenACC: no loop around the statement has taken the vector level
        self.has_outcome = False
        self.counts_atomically = self.dice.chance(0.5)

    def store(self, integer: str) -> str:
        array = self.dice.choice(self.accesses.candidates(writes=True))
        target, kind = self.accesses.number(array, writes=True)
        if kind is Kind.STRING:
            return f"{target}{self.dice.pick('', '(2:2)', '(3:)')} = achar(97 + modulo({integer}, 26))"
        return f"{target} = {'0.25 * ' if kind is Kind.REAL else ''}modulo({integer}, 97)"

    def assignment(self) -> Lines:
        array = self.dice.choice(self.accesses.candidates(writes=True))
        return [f"{self.accesses.element(array, writes=True)} = {self.accesses.small(array.kind)}"]

    def update(self) -> Lines:
        target, kind = self.accesses.number(self.dice.choice(self.accesses.candidates(writes=True)), writes=True)
        if kind is Kind.STRING:
            return [f"{target} = {target}(2:4) // {target}(1:1)"]
        if kind is Kind.INTEGER and self.dice.chance(0.4):
            return [f"call bump({target}, {self.accesses.small()})"]
        change = f"@ = modulo(@ + {self.accesses.small(kind)}, {'97' if kind is Kind.INTEGER else '64d0'})"
        if self.dice.chance(0.4):
            return [f"associate (it => {target})", change.replace("@", "it"), "end associate"]
        return [change.replace("@", target)]

    def computed_subscript(self) -> Lines:
        accesses = self.accesses
        array = self.dice.choice(accesses.candidates(writes=True))
        first, *others = accesses.subscripts(array, writes=True)
        lines = self.dice.pick([f"at = {first}"], [f"at = {first} - n", "at = at + n"])
        if accesses.risky():
            lines.append(f"if ({accesses.condition()}) at = 3")
        lines.append(
            f"{accesses.note(array, writes=True)}({', '.join(['at', *others])}) = {accesses.small(array.kind)}"
        )
        return self.with_temporary("at", lines)

    def local_array(self) -> Lines:
        length, value = self.dice.pick("3", "n", self.accesses.indices[-1]), self.accesses.small()
        definition = self.dice.pick(
            [f"integer :: row({length})", f"row = {value}"],
            [f"integer :: row({length})", f"call fill(row, {length}, {value})"],
            ["integer, allocatable :: row(:)", f"allocate (row({length}))", f"row(:) = {value}"],
            ["integer, allocatable :: row(:)", f"row = [{value}, 2, 3]"],
        )
        return ["block", *definition, self.store("total(row)"), "end block"]

    def pointer(self) -> Lines:
        targets = [array for array in self.accesses.candidates(writes=True) if array.is_target]
        if not targets:
            return self.update()
        target = self.accesses.element(self.dice.choice(targets), writes=True)
        lines = [f"cursor => {target}", f"cursor = modulo(cursor + {self.accesses.small()}, 97)"]
        if self.route is Route.CUF or self.dice.chance(0.5):
            return ["block", "integer, pointer :: cursor", *lines, "end block"]
        self.needs.private.add("cursor")
        return lines

    def host_association(self) -> Lines:
        return [f"hosted = {self.accesses.small()}", self.store("twice_hosted()")]

    def section(self) -> Lines:
        threes = (self.accesses.three(array, writes=True) for array in self.accesses.candidates(writes=True))
        possible = [three for three in threes if three]
        if not possible:
            return self.assignment()
        (section, sequence), value = self.dice.choice(possible), self.accesses.small()
        return self.dice.pick(
            [f"{section} = {value}"],
            [f"{section} = modulo({section} + [1, 2, {value}], 97)"],
            # gfortran reads a scalar of a WHERE anew for each element, so it must not come from the array.
            [f"where ({section} > 9) {section} = {self.accesses.indices[-1]}"],
            [f"call fill({sequence}, 3, {value})"],
            [f"call rotate({section}, {value})"],
        )

    def branch(self) -> Lines:
        condition = self.accesses.condition()
        if self.dice.chance(0.4):
            return [f"if ({condition}) {self.assignment()[0]}"]
        if self.dice.chance(0.7):
            return [f"if ({condition}) then", *self.statement(), "else", *self.assignment(), "end if"]
        selector = f"select case (modulo({self.accesses.integer(0)}, 4))"
        return [selector, "case (0)", *self.assignment(), "case (2:)", *self.update(), "end select"]

    def with_temporary(self, name: str, lines: Lines) -> Lines:
        # A risky statement may read the temporary before it sets it, and a block's own would have no value yet.
        if self.dice.chance(0.2) and not self.accesses.risk:
            return ["block", TEMPORARIES[name][0], *lines, "end block"]
        self.needs.private.add(name)
        self.clobbered.add(name)
        return lines

    def temporary(self) -> Lines:
        accesses, name = self.accesses, self.dice.pick("t", "t", "f", "work", "work", "item", "word")
        value = accesses.small()
        definitions = {
            "t": [[f"t = {value}"], [f"if ({accesses.condition()}) then", f"t = {value}", "else", "t = 4", "end if"]],
            "f": [[f"f = {accesses.small(Kind.REAL)}"]],
            "work": [
                ["do l = 1, 3", f"work(l) = {value} + l", "end do"],
                [f"work = [{value}, 2, n]"],
                [f"work(1) = {value}", "work(2:3) = work(1) / 2"],
                [f"call fill(work, 3, {value})"],
            ],
            "item": [
                [f"item = {accesses.small(Kind.STRUCTURE)}"],
                [f"item%id = {value}", "item%mass = 0.5d0 * item%id", "item%v = 7"],
            ],
            "word": [
                [f"word = {accesses.small(Kind.STRING)}"],
                ["word = 'abc'", f"word(2:2) = achar(32 + {value} / 2)"],
            ],
        }[name]
        return self.with_temporary(name, [*self.dice.choice(definitions), self.store(TEMPORARIES[name][2])])

    def inner_sum(self) -> Lines:
        accesses = self.accesses
        accesses.indices.append("l")
        update = f"part = part + {accesses.small()}"
        accesses.indices.pop()
        limit = self.dice.pick("n", "3", "last", accesses.indices[-1])
        head = [f"do l = 1, {limit}"]
        if self.has_free_lanes:
            head.insert(0, "!$acc loop vector reduction(+:part)")
        elif self.route is Route.CONCURRENT and self.is_promised and self.dice.chance(0.5):
            head = for_cufc([f"do concurrent (l = 1:{limit}) reduce(+:part)"], head)
        return self.with_temporary("part", ["part = 0", *head, update, "end do", self.store("part")])

    def reduction(self) -> Lines:
        accesses, name = self.accesses, self.dice.choice(list(REDUCTIONS))
        self.needs.reduced[name], update = REDUCTIONS[name]
        if "@" in update:
            update = update.replace("@", accesses.integer())
        elif "#" in update:
            update = update.replace("#", accesses.small(Kind.REAL))
        else:
            update = update.replace("?", f"{accesses.integer(0)} == 7")
        return [f"if ({accesses.condition()}) {update}" if self.dice.chance(0.2) else update]

    def histogram(self) -> Lines:
        count = f"bins(modulo({self.accesses.integer(0)}, 8))"
        update = f"{count} = {count} + 1"
        if self.is_promised and self.counts_atomically:
            return ["!$acc atomic update", update]
        self.needs.reduced["bins"] = "+"
        return [update]

    def shared_scratch(self) -> Lines:
        stored, read = (self.dice.choice(self.scratch) for _ in range(2))
        self.accesses.note(stored, writes=True)
        self.accesses.note(read)
        at, value = self.accesses.any_of(WITHIN_SIZE), self.accesses.small()
        if self.dice.chance(0.6):
            return [f"{stored.name}({at}) = {value}", self.store(f"{read.name}({at}) + {read.name}(-3)")]
        row = f"3 * ({at}):3 * ({at}) + 2"
        definition = self.dice.pick(
            ["do l = 0, 2", f"{stored.name}(3 * ({at}) + l) = {value} + l", "end do"],
            [f"{stored.name}({row}) = {value}"],
            [f"call fill({stored.name}({f'3 * ({at})' if stored.is_sequence else row}), 3, {value})"],
        )
        return [*definition, self.store(f"total({read.name}({row}))")]

    def table(self) -> Lines:
        at = f"1 + modulo({self.accesses.any_of(WITHIN_SIZE)}, 3)"
        return [f"table({at}) = {self.accesses.small()}", self.store(f"table({at}) + table(4 + {at})")]

    def outcome(self) -> Lines:
        """Only one iteration stores it, so it is defined afterwards."""
        self.has_outcome = True
        condition = " .and. ".join(f"{index} == {self.dice.pick('3', '5', 'n')}" for index in self.accesses.indices)
        return [f"if ({condition}) {self.dice.pick('found', 'bins(2)')} = {self.accesses.small()}"]

    def hazard(self) -> Lines:
        value, condition = self.accesses.small(), self.accesses.condition()
        hazards = [
            *(f"if ({condition}) {action}" for action in (f"t = {value}", f"found = {value}", "word(1:1) = 'q'")),
            *(f"if ({self.accesses.integer(0)} == 7) {jump}" for jump in ("exit", "cycle")),
            *(f"work({self.dice.pick(1, 2)}) = {value}", f"item%id = {value}", f"found = {value}"),
            *(f"s = modulo(2 * s + {value}, 97)", f"top = min(top, {value})", f"call bump(t, {value})"),
        ]
        if self.accesses.may_use_module_data_in_calls:
            hazards += [f"call tally({value})", f"global = {value}"]
        return [self.dice.choice(hazards)]

    def statement(self) -> Lines:
        if self.accesses.risky():
            return self.hazard()
        can_share = self.route is Route.CONCURRENT or not self.is_promised
        weights: dict[Callable[[], Lines], float] = {
            self.assignment: 4,
            self.update: 3,
            self.section: 2,
            self.branch: 2,
            self.temporary: 4,
            self.computed_subscript: 1.5,
            self.local_array: 0.5,
            self.pointer: 1,
            self.host_association: 0.5 if self.accesses.may_use_module_data_in_calls else 0,
            self.inner_sum: 1.5,
            self.reduction: 3,
            self.histogram: 1 if self.route is Route.ACC else 0,
            self.shared_scratch: 12 if self.scratch else 0,
            self.table: 12 if self.may_use_table else 0,
            self.outcome: 1 if can_share and not self.has_outcome else 0,
        }
        return self.dice.choices(list(weights), list(weights.values()))[0]()


def array_statement(accesses: Accesses) -> Lines:
    """An assignment, WHERE, FORALL or reduction of whole arrays and sections, which may overlap."""
    dice = accesses.dice
    lines = [array for array in accesses.arrays if array.rank == 1 and array.reach is Reach.WIDE]
    kind = dice.pick(Kind.INTEGER, Kind.INTEGER, Kind.REAL)
    one, other = (dice.choice([array for array in lines if array.kind is kind and array.name != "y"]) for _ in range(2))
    plane = next(array for array in accesses.arrays if array.name == ("m" if kind is Kind.INTEGER else "w"))
    u, v, m = (accesses.note(array, writes=True) for array in (one, other, plane))
    all_u, all_v, limit = one.whole, other.whole, "97" if kind is Kind.INTEGER else "64d0"
    result = "s" if kind is Kind.INTEGER else "mass"
    return dice.pick(
        *(f"{all_u} = modulo({all_u} + {all_v}, {limit})", f"{all_u} = {v}(3)", f"{m} = modulo({m} + 3, {limit})"),
        *(f"{u}(-35:35) = {v}(-34:36)", f"{u}(-35:35) = {v}(35:-35:-1)", f"{u}(1:39:2) = {v}(2:40:2)"),
        *(f"{u}(1:n) = {v}(n + 1:2 * n)", f"{u}(1:n) = {v}(n:2 * n - 1)", f"{u}(first:last:step) = 2"),
        *(f"{m}(:, 2) = {all_v}", f"{m}(3, :) = {m}(:, 3)", f"{m}(:, 1) = {m}(:, n)", f"{m} = transpose({m})"),
        *(f"{all_u} = cshift({all_v}, shift)", f"{all_u} = eoshift({all_v}, -n)", f"{u}(1:n) = {v}(repeats)"),
        *(f"{result} = sum({all_u})", f"{result} = sum({all_v}, {all_u} > 9)", f"top = count({all_u} > {all_v})"),
        *(f"low = minval({all_u} - {all_v})", f"if (any({all_u} == 7)) {v}(2) = minval({all_u})"),
        *(f"where ({all_u} > 20) {all_v} = 1", f"where ({u}(-38:40) > 9) {v}(-39:39) = 2"),
        f"where ({all_u} > 20)\n{all_v} = 5\nelsewhere ({all_v} < 9)\n{all_u} = {all_v} + 1\nend where",
        f"forall (i = 1:n) {u}(i) = modulo(3 * {u}({dice.pick('i', 'i + 1', '-i', 'repeats(i)')}) + i, {limit})",
        f"forall (i = 1:n, j = 1:n, {v}(i) > 5) {m}(i, j) = modulo({m}({dice.pick('i, j', 'j, i')}) + j, {limit})",
    ).splitlines()
