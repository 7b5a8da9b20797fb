#!/usr/bin/env python3
"""Compares random loop nests under cufc and under gfortran, for each of the four ways into a kernel.

Each program is valid and its arithmetic is exact, so the outputs must be identical. On the CPU back end it is also
built with --check, which must report nothing. A program that fails is kept as ROUTE-SEED.F90, whose last line has the
command. Its output names the case, which is a procedure that runs on fresh data.

CUFC and FC name the compilers, and CUFC_DEVICE the back end.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from data import Route
from nests import BEGIN_MARK, END_MARK
from program import source

SOURCE = "nests.F90"
FLAGS = {Route.OFFLOAD: "--offload", Route.CONCURRENT: "-stdpar=gpu", Route.ACC: "-acc", Route.CUF: "-cuda"}
# Of a route's nests, the part that must run in parallel; else agreement would show little.
LEAST_PARALLEL = {Route.OFFLOAD: 0.3, Route.CONCURRENT: 0.6, Route.ACC: 0.6, Route.CUF: 0.8}
SECONDS_FOR_A_COMMAND = 900


class Failure(Exception):
    pass


@dataclass
class Outcome:
    route: Route
    seed: int
    nests: int
    parallel: int = 0
    failure: str = ""


def run(folder: Path, *command: str) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "CUFC_OFFLOAD": "always", "CUFC_PROFILE": "1"}
    try:
        result = subprocess.run(
            command,
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
            timeout=SECONDS_FOR_A_COMMAND,
        )
    except subprocess.TimeoutExpired as error:
        raise Failure(str(error)) from error
    if result.returncode:
        messages = result.stderr.partition("cufc profile")[0].splitlines()
        messages = [line for line in messages if not re.match(r"\S+:\d+: (not )?offloaded", line)]
        raise Failure("\n".join([f"{shlex.join(command)} ended with status {result.returncode}", *messages[:20]]))
    return result


def nest_lines(text: str) -> list[range]:
    lines = [line.strip() for line in text.splitlines()]
    begins, ends = ([number for number, line in enumerate(lines, 1) if line == mark] for mark in (BEGIN_MARK, END_MARK))
    return [range(begin, end) for begin, end in zip(begins, ends, strict=True)]


def count_parallel(route: Route, nests: list[range], report: str, profile: str) -> int:
    """Those of which -Minfo calls a loop parallel, and which the profile shows to have been launched."""
    launched = {int(line) for line in re.findall(rf"^loop .*{SOURCE}:(\d+)$", profile, re.MULTILINE)}
    parallel = {int(line) for line in re.findall(rf"{SOURCE}:(\d+): offloaded, parallel", report)}
    if route is Route.CUF:  # a kernel loop is parallel or refused
        parallel = launched
    return sum(not launched.isdisjoint(nest) and not parallel.isdisjoint(nest) for nest in nests)


def compare(expected: str, found: str) -> None:
    for wanted, got in zip_longest(expected.splitlines(), found.splitlines(), fillvalue=""):
        if wanted.split() != got.split():
            raise Failure(f"expected: {' '.join(wanted.split())}\nfound:    {' '.join(got.split())}")


def try_program(route: Route, seed: int, cases: int, builds: Sequence[list[str]]) -> Outcome:
    text = source(route, seed, cases)
    nests = nest_lines(text)
    outcome = Outcome(route, seed, len(nests))
    command = [os.environ.get("FC", "gfortran"), "-ffree-line-length-none", "-fcheck=bounds"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / SOURCE).write_text(text)
        try:
            run(folder, *command, SOURCE, "-o", "oracle")
            expected = run(folder, "./oracle").stdout
            for flags in builds:
                command = [os.environ.get("CUFC", "cufc"), FLAGS[route], "-Minfo", *flags]
                report = run(folder, *command, SOURCE, "-o", "nests").stderr
                result = run(folder, "./nests")
                compare(expected, result.stdout)
                outcome.parallel = count_parallel(route, nests, report, result.stderr)
        except Failure as failure:
            kept = Path(f"{route.value}-{seed}.F90")
            kept.write_text(f"{text}! {shlex.join([*command, kept.name])}\n")
            outcome.failure = f"{kept.resolve()} fails with {shlex.join(command)}:\n{failure}"
    return outcome


def summarize(route: Route, outcomes: list[Outcome]) -> bool:
    agreed = [outcome for outcome in outcomes if not outcome.failure]
    failed = [outcome.seed for outcome in outcomes if outcome.failure]
    nests, parallel = sum(outcome.nests for outcome in agreed), sum(outcome.parallel for outcome in agreed)
    is_enough = parallel >= LEAST_PARALLEL[route] * nests
    print(f"{route.value}: {nests} nests agree, of which {parallel} ran in parallel{'' if is_enough else ': too few'}")
    if failed:
        print(f"{route.value}: these seeds failed:", *failed)
    return is_enough and not failed


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--route", action="append", choices=[route.value for route in Route], help="default: all four")
    parser.add_argument("--seed", type=int, default=1, help="of the first program")
    parser.add_argument("--programs", type=int, default=1, help="for each route")
    parser.add_argument("--cases", type=int, default=30, help="procedures in a program, each with about three nests")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--flags", default="", help="more flags for cufc, as in --flags=-O2")
    parser.add_argument(
        "--check",
        choices=("also", "only", "never"),
        default="never" if os.environ.get("CUFC_DEVICE") == "gpu" else "also",
        help="whether to build with --check; by default also, but never with CUFC_DEVICE=gpu",
    )
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    routes = [Route(name) for name in options.route] if options.route else list(Route)
    plain = shlex.split(options.flags)
    checked = [*plain, "--check"]
    builds = {"also": [plain, checked], "only": [checked], "never": [plain]}[options.check]
    seeds = range(options.seed, options.seed + options.programs)
    outcomes = []
    with ThreadPoolExecutor(options.jobs) as pool:
        jobs = [pool.submit(try_program, route, seed, options.cases, builds) for seed in seeds for route in routes]
        for job in jobs:
            outcome = job.result()
            outcomes.append(outcome)
            verdict = outcome.failure or f"{outcome.nests} nests agree, {outcome.parallel} in parallel"
            print(f"{outcome.route.value}, seed {outcome.seed}: {verdict}", flush=True)
    verdicts = [summarize(route, [outcome for outcome in outcomes if outcome.route is route]) for route in routes]
    if not all(verdicts):
        sys.exit("FAIL")
    print("PASS")


if __name__ == "__main__":
    main()
