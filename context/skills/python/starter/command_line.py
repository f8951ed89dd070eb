"""Makes a command of a function, or a set of commands of a class's methods."""
import csv
import inspect
import json
import os
import re
import sys
import traceback
from datetime import date, datetime

from files import MissingColumn, open, read_text

NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?")
FAULT = 70  # The exit code for a fault in the program, as opposed to one in its input.
MAKERS = {"dict": dict, "set": set, "date": date.fromisoformat, "datetime": datetime.fromisoformat}


def run(function, settings={}):
    """Calls the function with the arguments, and prints a number to so many "places", or a list with "between" its items.

    If it "reads" "text" or "rows", the first argument names the file that it is given. For "texts", the first two do.
    If it "takes" "numbers", a fault on any other word is blamed on that word.
    """
    reads, places, between, takes = map(settings.get, ["reads", "places", "between", "takes"])
    words, names = sys.argv[1:], parameters(function)
    files = {None: 0, "texts": 2}.get(reads, 1)
    usage = " ".join(["FILE"] * files + names[files:])
    if not fits(function, words):
        refuse(words, [usage])
    first = [guarded(lambda: read(path, reads)) for path in words[:files]]
    odd = [word for word in words if takes == "numbers" and not NUMBER.fullmatch(word)]
    blame = odd and f'"{odd[0]}" is not a number like 12 or 0.5. Give {usage}.'
    result = guarded(lambda: call(lambda: function, first, words[len(first) :]), blame)
    if between and isinstance(result, (list, tuple)):
        result = between.join(map(written, result))
    show(f"{result:.{places}f}" if places and type(result) in (int, float) else result)


def run_commands(kind, path=os.path.join(sys.path[0], "data.json")):
    """Calls the method that the first argument names or begins. The object's attributes are saved for the next run."""
    methods = {name.replace("_", "-"): name for name in vars(kind) if name[0] != "_" and callable(getattr(kind, name))}
    kept = kind()
    usage = {command: " ".join([command, *parameters(getattr(kept, name))]) for command, name in methods.items()}
    command, *words = sys.argv[1:] or [""]
    begun = [each for each in methods if command and each.startswith(command.replace("_", "-"))]
    command = begun[0] if len(begun) == 1 else command.replace("_", "-")
    if command not in methods:
        refuse(sys.argv[1:], usage.values())
    if not fits(getattr(kept, methods[command]), words):
        refuse(words, [usage[command]])

    def as_json():
        return json.dumps(plain(vars(kept)), indent=2, ensure_ascii=False)

    before = []

    def method():
        kept.__init__()
        saved = json.loads(read_text(path), object_hook=revived) if os.path.exists(path) else {}
        for name, each in saved.items():
            # A Counter or a defaultdict stays one.
            if isinstance(getattr(kept, name, None), dict) and type(getattr(kept, name)) is not dict:
                dict.update(getattr(kept, name), each)
            else:
                setattr(kept, name, each)
        before.append(as_json())
        return getattr(kept, methods[command])

    result = guarded(lambda: call(method, [], words))
    text = as_json()
    with open(f"{path}.new", "w", encoding="utf-8") as file:
        file.write(text)
    os.replace(f"{path}.new", path)
    show(result if result is not None else "Nothing changed." if words and text == before[-1] else "Done.")


def parameters(function):
    def label(each):
        name = each.name.upper()
        return f"{name}..." if each.kind == each.VAR_POSITIONAL else name if each.default is each.empty else f"[{name}]"

    return [label(each) for each in inspect.signature(function).parameters.values() if each.kind < each.KEYWORD_ONLY]


def fits(function, words):
    names = parameters(function)
    least = sum(name[-1] not in ".]" for name in names) or any(name[-1] == "." for name in names)
    return len(words) >= least and words[:1] not in (["-h"], ["--help"]) and bool(names or not words)


def refuse(words, usages):
    lines = "\n".join(f"Usage: python3 {os.path.basename(sys.argv[0])} {usage}".rstrip() for usage in usages)
    is_asked = words[:1] in (["-h"], ["--help"])
    print(lines, file=sys.stdout if is_asked else sys.stderr)
    sys.exit(0 if is_asked else 2)


def call(find, first, words):
    """Words beyond the last parameter join it, unless a closing number leaves that unclear. One that looks like a number is given as one, unless text is needed."""
    function = find()
    names = parameters(function)[len(first):]
    if names and len(words) > len(names) and names[-1][-1] != ".":
        if len(names) > 1 and not isinstance(value(words[-1]), str):
            sys.exit(f"Error: too many words for {' '.join(names)}. Put quotes round a value with a space in it.")
        words = [*words[: len(names) - 1], " ".join(words[len(names) - 1 :])]
    values = [value(word) for word in words]
    try:
        return function(*first, *values)
    except (TypeError, AttributeError) as error:
        if values == words:
            raise
        try:
            return find()(*first, *words)
        except Exception:
            raise error from None


def value(word):
    return json.loads(word) if NUMBER.fullmatch(word) else word


def read(path, reads):
    if reads != "rows":
        return read_text(path).rstrip("\n")
    return [type(row)({name: value(cell or "") for name, cell in row.items()}) for row in csv.DictReader(open(path))]


def guarded(act, blame=None):
    """An error is one line. One that the program did not raise on purpose also says where it happened."""
    try:
        return act()
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        last = next((frame for frame in reversed(frames) if frame.filename == sys.modules["__main__"].__file__), None)
        if last is None or isinstance(error, (OSError, MissingColumn)) or last.line.startswith("raise "):
            sys.exit(f"Error: {error}")
        if blame:
            sys.exit(f"Error: {blame}")
        print(f"{type(error).__name__}: {error}\nat {os.path.basename(last.filename)}:{last.lineno}: {last.line}", file=sys.stderr)
        sys.exit(FAULT)


def show(result):
    if isinstance(result, dict):
        result = [f"{written(key)}: {written(each)}" for key, each in result.items()]
    lines = list(result) if hasattr(result, "__iter__") and not isinstance(result, str) else [result]
    for line in lines:
        if line is not None:
            print(written(line))


def written(item):
    if isinstance(item, float):
        return f"{item:.12g}"
    if isinstance(item, dict):
        return ", ".join(f"{key}: {written(each)}" for key, each in item.items())
    return ", ".join(map(written, item)) if isinstance(item, (list, tuple, set)) else str(item)


def plain(item):
    """What JSON has no form for is saved with the name of its class."""
    if item is None or isinstance(item, (str, int, float)):
        return item
    if isinstance(item, (list, tuple)):
        return [plain(each) for each in item]
    if type(item) is dict and all(isinstance(key, str) for key in item):
        return {key: plain(each) for key, each in item.items()}
    if isinstance(item, (dict, set)):
        is_dict = isinstance(item, dict)
        return {"$class": "dict" if is_dict else "set", "holds": plain(list(item.items() if is_dict else item))}
    return {"$class": type(item).__name__, "holds": item.isoformat() if isinstance(item, date) else plain(vars(item))}


def revived(item):
    if "$class" not in item:
        return item
    name, holds = item["$class"], item["holds"]
    if name in MAKERS:
        return MAKERS[name](holds)
    made = object.__new__(getattr(sys.modules["__main__"], name))
    vars(made).update(holds)
    return made
