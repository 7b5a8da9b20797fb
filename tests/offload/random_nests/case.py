"""A case: a procedure in which nests and host statements follow one another."""

from access import Accesses, Dice, Usage
from data import (
    ALLOCATABLE_COMPONENT,
    COMMON_ARRAYS,
    EQUIVALENCED_ARRAYS,
    TEMPORARIES,
    Array,
    Kind,
    Reach,
    Route,
)
from nests import NESTS, counted, second_name
from statements import Lines, array_statement

CALLEES = 3  # the first cases assume no aliases, so that the others can call them

# What a pointer or a TARGET dummy may stand for: a designator, the lower bound that it gets, and its view of that.
CONTIGUOUS_TARGETS = (("", -40, "whole"), ("", -40, "whole"), ("", -39, "shifted"))
REVERSED_TARGET = ("(40:-40:-1)", -40, "reversed")

INTERNAL_FUNCTION = ["contains", "pure integer function twice_hosted()", "twice_hosted = 2 * hosted", "end function"]


class Case:
    """One procedure, and the call of it."""

    def __init__(self, route: Route, seed: int, number: int) -> None:
        self.route, self.number, self.dice = route, number, Dice(f"{route.value}.{seed}.{number}")
        self.arrays = list(COMMON_ARRAYS)
        self.usage = Usage()
        self.setup: Lines = []
        # Temporaries that are read after the nests. A kernel loop's `work` is device data.
        keepable = [name for name in TEMPORARIES if name != "work" or route is not Route.CUF]
        self.kept = [name for name in keepable if self.dice.chance(0.35)]
        if route is not Route.ACC:
            self.arrays.append(ALLOCATABLE_COMPONENT)
        if route in (Route.OFFLOAD, Route.CONCURRENT) and self.dice.chance(0.1):
            self.arrays += EQUIVALENCED_ARRAYS
        if number >= CALLEES:
            self.aim("p", Kind.INTEGER, self.dice.pick("a", "b", "spare"))
            self.aim("q", Kind.REAL, self.dice.pick("x", "heap"))
        self.actual = self.choose_actual()
        self.columns = self.dice.pick("0:13", "0:*")
        section = "(:, 0:13)" if self.columns == "0:*" else ""
        self.arrays += [Array("sub", "sub", rank=2, reach=Reach.NARROW, section=section)]

    def aim(self, pointer: str, kind: Kind, target: str) -> None:
        # OpenACC's data must be contiguous.
        section, lower, view = self.dice.pick(*CONTIGUOUS_TARGETS, *[REVERSED_TARGET] * (self.route is not Route.ACC))
        self.setup.append(f"{pointer}({lower}:) => {target}{section}")
        self.arrays.append(Array(pointer, target, kind, view=view, is_sequence=False, is_target=kind is Kind.INTEGER))

    def choose_actual(self) -> str:
        actuals = [("given(1:81)", "given", "whole")]
        if self.route is not Route.ACC:
            actuals += [("given(::2)", "given", "whole")]
        if self.number >= CALLEES:
            actuals += [("a", "a", "whole"), ("b", "b", "whole")]
        if self.number >= CALLEES and self.route is not Route.ACC:
            actuals += [("a(40:-40:-1)", "a", "reversed")]
        actual, storage, view = self.dice.choice(actuals)
        self.arrays.append(Array("d", storage, view=view, is_sequence=False, is_target=True))
        return actual

    def accesses(self) -> Accesses:
        accesses = Accesses(self.dice, self.route, self.arrays, self.usage)
        accesses.risky_values += ["modulo(s, 50)", "top", "found", *(TEMPORARIES[name][2] for name in self.kept)]
        if accesses.may_use_module_data_in_calls:
            accesses.risky_values.append("global")
        return accesses

    # Host statements.

    def host_statement(self) -> Lines:
        accesses = self.accesses()
        array = self.dice.choice([array for array in self.arrays if array.kind in (Kind.INTEGER, Kind.REAL)])
        kind = self.dice.pick("store", "load", "limits", "arrays", "arrays", "print")
        if kind == "store":
            return [f"{accesses.element(array, writes=True)} = modulo(s + top, 50)"]
        if kind == "load":
            return [f"low = {accesses.element(array)}"]
        if kind == "limits":
            first, last, step = self.dice.pick((12, 1, -1), (2, 11, 3), (5, 4, 1), (11, 2, -2), (1, 12, 1), (3, 3, 7))
            return [f"first = {first}; last = {last}; step = {step}; global = modulo(s, 7)"]
        if kind == "print":
            return [self.report()]
        if self.route is Route.CUF:
            return [self.dice.pick("a = b", "own(1:n) = a(2:n + 1)", "m(:, 2) = b", "x = 1.5d0", "s = sum(b)")]
        return array_statement(accesses)

    def report(self) -> str:
        shown = ["s", "nint(4 * mass)", "top", "nint(4 * low)", "bits", "seen", "found", "bins", "table"]
        shown += [TEMPORARIES[name][2] for name in self.kept]
        if self.route is Route.OFFLOAD and self.number % 2:
            shown += ["i", "j", "k", "l"]
        return f"print *, 'case', {self.number}, {', '.join(shown)}"

    def call(self) -> Lines:
        actual = self.dice.pick("own", "d") if self.actual.startswith("given") else "own"
        return [f"call case{self.dice.randrange(CALLEES)}({actual}, open, sub, lda)"]

    # Nests.

    def offloaded(self) -> Lines:
        accesses = self.accesses()
        renamed = second_name(accesses) if self.dice.chance(0.15) else None
        nest = NESTS[self.route](accesses)
        lines = counted(nest.loops()) + nest.redefinitions(self.kept)
        return [f"associate (alias => {renamed.name})", *lines, "end associate"] if renamed else lines

    # The procedure.

    def step(self) -> Lines:
        if self.dice.chance(0.25):
            return self.call() if self.number >= CALLEES and self.dice.chance(0.2) else self.host_statement()
        return self.offloaded()

    def procedure(self) -> Lines:
        lines = [
            f"subroutine case{self.number}(d, open, sub, lda)",
            "integer, intent(in) :: lda",
            "integer, target DATA_SPACE :: d(-40:)",
            f"integer DATA_SPACE :: open(-40:*), sub(0:lda - 1, {self.columns})",
            f"integer DATA_SPACE :: own(-40:{self.dice.pick('40', 'lda + 20')})",
            "integer :: i, j, k, l, time, again, sweep, s, top, bits, found, bins(0:7), table(7), own_copy(81)",
            "real(8) :: mass, low",
            "logical :: seen",
            "integer :: hosted",
            "integer, pointer :: cursor",
            *(
                text.replace("::", "DATA_SPACE ::") if name == "work" else text
                for name, (text, _, _) in TEMPORARIES.items()
            ),
            "own = 2; i = 0; j = 0; k = 0; l = 0; s = 0; top = 3; bits = 5; found = 0; bins = 1",
            "mass = 0.5d0; low = 40; seen = .false.; table = [1, 2, 3, 4, 5, 6, 7]",
            "; ".join(f"{name} = {value}" for name, (_, value, _) in TEMPORARIES.items()),
        ]
        steps = [line for _ in range(3 if self.route is Route.ACC else 4) for line in self.step()]
        lines += ["do time = 1, 2", *steps, "end do"] if self.dice.chance(0.6) else steps
        if self.dice.chance(0.7):
            lines += ["own_copy = own", f"print *, 'case', {self.number}, 'own', digest(own_copy)"]
        internal = INTERNAL_FUNCTION if any("twice_hosted" in line for line in steps) else []
        return [*lines, self.report(), *internal, "end subroutine"]

    def invocation(self) -> Lines:
        # The last column of an assumed-size block may end where the matrix does, unless a data clause names it whole.
        ends_early = self.columns == "0:*" and self.route is not Route.ACC and self.number < CALLEES
        corner = "6, 6" if ends_early else "3, 2"
        call = f"call case{self.number}({self.actual}, more, matrix({corner}), 20)"
        return [f"call reset({self.number})", *self.setup, call, f"call show({self.number})"]
