"""The text of a whole program."""

from case import Case
from data import Route, module_lines
from regions import AccCase
from statements import Lines


def indented(lines: Lines) -> Lines:
    openers = (
        "do ",
        "block",
        "associate ",
        "select ",
        "else",
        "case ",
        "subroutine ",
        "module ",
        "pure ",
        "program ",
        "contains",
    )
    result, depth, depth_at_ifdef = [], 0, 0
    for line in lines:
        if line.startswith("#"):
            depth_at_ifdef, depth = depth, depth_at_ifdef if line == "#else" else depth
            result.append(line)
            continue
        depth = max(0, depth - line.startswith(("end ", "else", "case ", "contains")))
        result.append("  " * depth + line)
        depth += line.startswith(openers) or line.endswith(" then")
    return result


def source(route: Route, seed: int, count: int) -> str:
    """One text for both compilers. A case does not depend on how many there are."""
    macros = ["#define DATA_SPACE", "#define BOTH_SIDES"]
    if route is Route.CUF:
        space = "managed" if seed % 2 else "device"
        for_cuda = [f"#define DATA_SPACE , {space}", "#define BOTH_SIDES attributes(host, device)"]
        macros = ["#ifdef _CUDA", *for_cuda, "#else", *macros, "#endif"]
    cases = [(AccCase if route is Route.ACC else Case)(route, seed, number) for number in range(count)]
    lines = ["module cases", "use data", "implicit none", "contains"]
    lines += [line for case in cases for line in case.procedure()]
    lines += ["end module", "program main", "use cases", "implicit none"]
    lines += [line for case in cases for line in case.invocation()]
    return "\n".join([*macros, *module_lines(), *indented([*lines, "end program"]), ""])
