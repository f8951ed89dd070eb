import tempfile

from support import program

STEPS = [
    ('list', [], 0),
    ('add nut 5', ['5'], 0),
    ('add nut 7', ['12'], 0),
    ('add bolt 2', ['2'], 0),
    ('take nut 13', [], 1),
    ('take pin 1', [], 1),
    ('list', ['bolt 2', 'nut 12'], 0),
    ('take bolt 2', ['0'], 0),
    ('list', ['nut 12'], 0),
]
with tempfile.TemporaryDirectory(dir=".") as folder:
    program("shelf.py", [([f"{folder}/s.json", *args.split()], "", lines, code) for args, lines, code in STEPS])
