"""Runs each example in test_examples.json as a test. Add your own there."""
import ast
import json
import os
import re
import runpy
import shutil
import subprocess
import tempfile
import unittest

HERE = os.path.dirname(os.path.abspath(__file__))
with open(os.path.join(HERE, "test_examples.json"), encoding="utf-8-sig") as file:
    SPEC = json.load(file)
FAULT = 70  # What command_line.py exits with after a fault in the program.
TYPING = "".join(f"{number}\n" for number in range(1, 101))


def words(text):
    """Its words, marks and numbers, so that spacing does not count and 212.0 is 212."""
    found = re.findall(r"(?<![\w.])-?\d+(?:\.\d+)?|[^\W\d]+|\d+|\S", text)
    return [re.sub(r"(?<=\d)\.0+$|(\.\d*[1-9])0+$", r"\1", word) for word in found]


def is_answer(output, command, gives):
    """A quantity may stand in a sentence with no other number. Any other answer may only follow a label, as in "Result: "."""
    printed, wanted = words(output), words(gives)
    known = words(command) + wanted
    if any(word[-1].isdigit() and word not in known for word in printed):
        return False
    is_quantity = [word[-1].isdigit() for word in wanted] == [True] + [False] * (len(wanted) - 1)
    before, answer, after = f" {' '.join(printed)} ".rpartition(f" {' '.join(wanted)} ")
    return bool(answer) and (is_quantity or (before[-1:] in ("", ":", "=") and after.strip() in ("", ".")))


def literal(text):
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


class Examples(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        # The commands run in order on one copy, so each sees what the last saved, and the project stays clean.
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.copy = shutil.copytree(HERE, os.path.join(folder.name, "copy"), ignore=shutil.ignore_patterns(".*"))

    def shell(self, command, typing="", seconds=10):
        line = command if os.name == "nt" or re.search("[|;&]", command) else f"exec {command}"
        return subprocess.run(line, shell=True, cwd=self.copy, input=typing, capture_output=True, text=True, timeout=seconds)

    def run_command(self, command, gives):
        ran = self.shell(command)
        if ran.returncode != 0:
            raise self.failure(command, ran)
        if not is_answer(ran.stdout, command, gives):
            problem = f"`{command}` printed {ran.stdout.strip()!r}, but must print only {gives!r}"
            if re.sub(r"[\W_]", "", ran.stdout).lower() == re.sub(r"[\W_]", "", gives).lower():
                raise RuntimeError(f"{problem}. Only spacing, case or punctuation differs.")
            self.fail(problem)

    def try_command(self, command, must_work):
        """With no exact output to expect, a program may not crash. Only the first command may not be turned down."""
        bare = " ".join(command.split()[:2])
        try:
            ran = self.shell(command, TYPING, 2) if command == bare else self.shell(command)
        except subprocess.TimeoutExpired:
            if command != bare:
                raise
            self.skipTest("It was still running, as a server is.")
        said = ran.stdout + ran.stderr
        if "EOFError" not in said:
            if ran.returncode == FAULT or "Traceback" in ran.stderr:
                raise self.failure(command, ran)
            if ran.returncode != 0 and must_work:
                self.fail(str(self.failure(command, ran)))
            if must_work and command != bare and said and said == self.said_by(bare):
                raise RuntimeError(f"`{command}` ignored its arguments, and printed {said.strip()!r}")
        self.skipTest('It ran. Add "gives" to say what it must print.')

    def said_by(self, command):
        ran = self.shell(command)
        return ran.stdout + ran.stderr

    def failure(self, command, ran):
        lines = (ran.stderr or ran.stdout).replace(self.copy + os.sep, "").splitlines()
        return RuntimeError("\n".join([f"`{command}` failed:", *[line for line in lines if line.strip(" ^~")][-3:]]))

    def run_call(self, call, gives):
        result = eval(call, runpy.run_path(os.path.join(HERE, SPEC["program"])))
        wanted = literal(gives)
        is_close = isinstance(result, float) and isinstance(wanted, (int, float)) and abs(result - wanted) < 1e-6
        if result != wanted and str(result) != gives and not is_close:
            self.fail(f"{call} returned {result!r}, but must return {wanted!r}")


def as_test(example):
    if example.get("dropped"):
        return lambda self: self.skipTest("A made-up example that the program's drafts agreed against.")
    if "gives" not in example:
        return lambda self: self.try_command(example["command"], example is SPEC["examples"][0])
    if "call" in example:
        return lambda self: self.run_call(example["call"], example["gives"])
    return lambda self: self.run_command(example["command"], example["gives"])


for number, example in enumerate(SPEC["examples"], 1):
    setattr(Examples, f"test_example_{number}", as_test(example))

if __name__ == "__main__":
    unittest.main()
