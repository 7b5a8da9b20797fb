#!/usr/bin/env python3
"""Writes a program with random named constants, which compares the bits of each on the host and in a kernel.

usage: generate.py SEED COUNT [LEFT_OUT...]
Forms that start with a word of LEFT_OUT are not used.
"""

import random
import sys
from collections.abc import Callable


def calls(names: str, arguments: str) -> list[str]:
    return [name + arguments for name in names.split()]


# In each form X and Y are reals between 0.1 and 0.9, Z and W complex numbers with such parts, and N a small integer.
REAL_FORMS = [
    *calls("sqrt exp log log10 sin cos tan asin acos atan sinh cosh tanh asinh atanh", "(X)"),
    *calls("erf erfc gamma log_gamma bessel_j0 bessel_j1 bessel_y0 bessel_y1", "(X)"),
    *calls("atan2 hypot dim max", "(X, Y)"),
    *calls("sum product maxval minval", "([X, Y, X, Y, X])"),
    "acosh(1 + X)", "mod(9 * X, Y)", "modulo(-9 * X, Y)", "sign(X, -Y)", "X * Y + X", "X / Y - X", "X**Y", "X**N",
    "X**(-N)", "(-X)**N", "abs(Z)", "aimag(Z * W)", "dot_product([X, Y, X], [Y, Y, X])", "X * tiny(X) / N",
    "log(spacing(X)) * Y + exp(fraction(X / N))", "sqrt(rrspacing(X)) + exponent(X / N)", "sin(nearest(X, -Y))",
    "log(scale(X, N))",
    "sind(900 * X)", "cosd(900 * X)", "tand(90 * X)", "asind(X)", "acosd(X)", "atand(X)", "atan2d(X, Y)",
    "sind(X * 0 + 30 * N)",
    "real(nint(1000 * X)) / N", "anint(100 * X)",
]  # fmt: skip
COMPLEX_FORMS = [
    *calls("sqrt exp log sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh", "(Z)"),
    "Z * W", "Z / W", "Z - W * X", "X / Z", "Z / X", "Z**N", "Z**(-N)", "Z**W", "conjg(Z) * Z", "sum([Z, W, Z])",
]  # fmt: skip


def expression(form: str, kind: int) -> str:
    def real() -> str:
        return f"{random.uniform(0.1, 0.9):.17f}_{kind}"

    makers: dict[str, Callable[[], str]] = {
        "X": real,
        "Y": real,
        "Z": lambda: f"({real()}, {real()})",
        "W": lambda: f"({real()}, -{real()})",
        "N": lambda: str(random.randint(2, 30)),
    }
    return "".join(makers[letter]() if letter in makers else letter for letter in form)


def main() -> None:
    random.seed(int(sys.argv[1]))
    forms = [("real", form) for form in REAL_FORMS] + [("complex", form) for form in COMPLEX_FORMS]
    forms = [(base, form) for base, form in forms if not form.startswith(tuple(sys.argv[3:]))]
    constants = [(*forms[i % len(forms)], random.choice([4, 8])) for i in range(int(sys.argv[2]))]
    print("module constants")
    for i, (base, form, kind) in enumerate(constants):
        print(f"{base}({kind}), parameter :: c{i} = {expression(form, kind)}")
    print(f"complex(8), managed :: got(0:{len(constants)})\ncontains\nattributes(global) subroutine fetch()")
    for i in range(len(constants)):
        print(f"got({i}) = c{i}")
    print("end subroutine\nend module\nuse constants\nuse cudafor\ncall fetch<<<1, 1>>>()")
    print("wrong = cudaDeviceSynchronize()")
    for i, (_, form, kind) in enumerate(constants):
        print(f"call compare(got({i}), cmplx(c{i}, kind=8), 'c{i}, {form} of kind {kind}')")
    print("""if (wrong == 0) print '(a)', 'PASS'
contains
subroutine compare(on_device, on_host, what)
  complex(8), value :: on_device, on_host
  character(*) :: what
  if (on_device == on_host) return
  print *, what, on_device, on_host
  wrong = wrong + 1
end subroutine
end""")


main()
