"""Shared by the checkers. A solution always runs in a child process, so exiting early cannot pass."""

import json
import subprocess
import sys

NODE = """
Object.assign(globalThis, await import("./" + process.argv[1]));
const results = [];
for (const source of JSON.parse(process.argv[2])) {
  try { results.push(await (0, eval)(source)); } catch (error) { results.push("throws " + error?.name); }
}
console.log("\\nRESULTS " + JSON.stringify(results));
"""
PYTHON = """
import importlib, json, sys
scope, results = dict(vars(importlib.import_module(sys.argv[1]))), []
for source in json.loads(sys.argv[2]):
    try:
        results.append(eval(source, scope))
    except Exception as error:
        results.append("throws " + ("ValueError" if isinstance(error, ValueError) else type(error).__name__))
print("\\nRESULTS " + json.dumps(results))
"""


def expect(what, got, wanted):
    if got != wanted:
        sys.exit(f"{what}: expected {wanted!r}, got {got!r}")


def run(command, stdin=""):
    try:
        return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=10)
    except subprocess.TimeoutExpired:
        sys.exit("The solution did not end within 10 s.")


def library(path, cases):
    """Each case is an expression over the module's exports, and its value or "throws ErrorName"."""
    if path.endswith(".py"):
        command = ["python3", "-B", "-c", PYTHON, path[:-3].replace("/", ".")]
    else:
        command = ["node", "--input-type=module", "-e", NODE, path]
    done = run([*command, json.dumps([source for source, _ in cases])])
    _, found, rest = done.stdout.rpartition("\nRESULTS ")
    if not found:
        sys.exit(f"{path} gave no results. {done.stderr[-500:]}")
    results = json.loads(rest.split("\n")[0])
    expect("number of results", len(results), len(cases))
    for (source, wanted), got in zip(cases, results):
        expect(source, got, wanted)


def program(path, cases):
    """Each case is the arguments, the input, the lines of output and the exit code. They run in order."""
    for args, stdin, lines, code in cases:
        done = run(["python3" if path.endswith(".py") else "node", path, *args], stdin)
        what = f"{path} {args} with input {stdin!r}"
        expect(what, (done.stdout.splitlines(), done.returncode), (lines, code))
        if code:
            expect(f"{what} writes to stderr", bool(done.stderr.strip()), True)
