from support import library

library("league/table.py", [
    ('standings([])', []),
    ("standings(['Z 1-1 A'])", [['A', 1], ['Z', 1]]),
    ("standings(['A 9-10 B', 'B 0-0 C', 'C 2-0 D'])", [['B', 4], ['C', 4], ['A', 0], ['D', 0]]),
])
library("league/parse.py", [
    ("parse_match('Quay 12-0 Old Mill')", ['Quay', 12, 0, 'Old Mill']),
    ("parse_match('A v B')", 'throws ValueError'),
    ("parse_match('A 1-2')", 'throws ValueError'),
])
