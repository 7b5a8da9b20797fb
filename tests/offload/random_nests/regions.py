"""OpenACC's compute and data regions."""

from access import Usage
from case import Case
from nests import AccNest, Construct, Nest, counted, list_clause, reduction_clauses
from statements import REDUCTIONS, Lines, Needs, array_statement


class AccCase(Case):
    def offloaded(self) -> Lines:
        return self.data_region() if self.dice.chance(0.3) else self.compute_region()

    def begin_region(self) -> Usage:
        around, self.usage = self.usage, Usage()
        return around

    def end_region(self, around: Usage) -> tuple[list[str], list[str]]:
        """Returns the variables that it may change, also under another name, and those that it only reads."""
        inner, self.usage = self.usage, around
        around.named += inner.named
        around.written += inner.written
        written = {array.storage.partition("%")[0] for array in inner.written}
        changed = [array.in_clause for array in inner.named if array.storage.partition("%")[0] in written]
        return changed, [array.in_clause for array in inner.named if array.in_clause not in changed]

    def compute_clauses(self, around: Usage) -> str:
        changed, read = self.end_region(around)
        if self.dice.chance(0.6):  # only an assumed-size array needs a clause
            changed, read = ([name for name in names if "(" in name] for names in (changed, read))
        return list_clause("copy", changed) + list_clause("copyin", read)

    def parallel_region(self) -> Lines:
        around = self.begin_region()
        nest = AccNest(self.accesses(), Construct.PARALLEL)
        directive, *loops = nest.loops()
        needs = nest.statements.needs
        clauses = self.compute_clauses(around) + self.dice.pick("", "", " num_gangs(4)", " vector_length(64)")
        clauses += " firstprivate(table)" * nest.statements.may_use_table
        if self.dice.chance(0.6):
            lines = [directive.replace("loop", "parallel loop", 1) + clauses, *loops]
        else:
            clauses += self.dice.pick(reduction_clauses("reduction", needs), list_clause("copy", list(needs.reduced)))
            lines = [f"!$acc parallel{clauses}", directive, *loops, "!$acc end parallel"]
        return counted(lines) + nest.redefinitions(self.kept)

    def two_gang_loops(self) -> Lines:
        """Gangs do not wait for each other between loops, so each loop has arrays of its own."""
        around = self.begin_region()
        halves = {array.storage: self.dice.randrange(2) for array in self.arrays} | {"flat": 0, "cube": 1}
        loops, needs, after = [], Needs(), []
        counts_atomically = self.dice.chance(0.5)
        for half in range(2):
            accesses = self.accesses()
            accesses.arrays = [array for array in self.arrays if halves[array.storage] == half]
            nest = AccNest(accesses, Construct.PARALLEL)
            nest.statements.may_use_table, nest.statements.counts_atomically = False, counts_atomically
            loops.append(nest.loops())
            needs.reduced |= nest.statements.needs.reduced
            after += nest.redefinitions(self.kept)
        directive = f"!$acc parallel{self.compute_clauses(around)}{reduction_clauses('reduction', needs)}"
        return [*counted([directive, *loops[0]]), *counted(loops[1]), "!$acc end parallel", *after]

    def steered(self, nest: Nest) -> Lines:
        """Its loops, perhaps within a sequential construct."""
        if self.dice.chance(0.7):
            return nest.loops()
        if self.dice.chance(0.4):
            return ["if (modulo(s, 4) /= 1) then", *nest.loops(), "end if"]
        nest.accesses.values += ["again", "again"]
        return [f"do again = {self.dice.pick('1, 2', 'first, 2', 'modulo(s, 3), 0, -1')}", *nest.loops(), "end do"]

    def single_gang_region(self) -> Lines:
        """One gang runs its statements in order, so they may depend on each other."""
        around = self.begin_region()
        nests = [AccNest(self.accesses(), Construct.SINGLE_GANG) for _ in range(2)]
        first, second = (self.steered(nest) for nest in nests)
        between = [f"top = {self.accesses().small()}"] if self.dice.chance(0.5) else []
        directive = f"!$acc parallel num_gangs(1) copy({', '.join(REDUCTIONS)}){self.compute_clauses(around)}"
        after = [line for nest in nests for line in nest.redefinitions(self.kept)]
        return [*counted([directive, *first]), *between, *counted(second), "!$acc end parallel", *after]

    def kernels_nest(self) -> Lines:
        nest = AccNest(self.accesses(), Construct.KERNELS) if self.dice.chance(0.45) else Nest(self.accesses())
        return self.steered(nest) + nest.redefinitions(self.kept)

    def kernels_region(self) -> Lines:
        around = self.begin_region()
        first, others = self.kernels_nest(), []
        for _ in range(self.dice.pick(0, 0, 1, 2)):
            if self.dice.chance(0.4):
                accesses = self.accesses()
                others += self.dice.pick(array_statement(accesses), [f"found = {accesses.small()}"])
            others += counted(self.kernels_nest())
        return [*counted([f"!$acc kernels{self.compute_clauses(around)}", *first]), *others, "!$acc end kernels"]

    def compute_region(self) -> Lines:
        regions = (self.kernels_region, self.parallel_region, self.two_gang_loops, self.single_gang_region)
        return self.dice.choices(regions, (4, 4, 1, 1))[0]()

    def updating_host_statement(self) -> Lines:
        around = self.begin_region()
        lines = self.host_statement()
        changed, read = self.end_region(around)
        before = [f"!$acc update{list_clause('self', changed + read)}"] if changed + read else []
        return before + lines + ([f"!$acc update{list_clause('device', changed)}"] if changed else [])

    def data_region(self) -> Lines:
        around = self.begin_region()
        lines = self.compute_region()
        if self.dice.chance(0.6):
            lines += self.updating_host_statement()
        lines += self.compute_region()
        if self.dice.chance(0.3):
            lines = ["do sweep = 1, 2", *lines, "end do"]
        changed, read = self.end_region(around)
        if not changed + read:
            return lines
        if self.dice.chance(0.6):
            return [f"!$acc data{list_clause('copy', changed)}{list_clause('copyin', read)}", *lines, "!$acc end data"]
        leave = f"!$acc exit data{list_clause('copyout', changed)}{list_clause('delete', read)}"
        return [f"!$acc enter data{list_clause('copyin', changed + read)}", *lines, leave]
