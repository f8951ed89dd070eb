from support import library

library("initials.py", [
    ("initials('mary ann lee')", 'MAL'),
    ("initials('Bo')", 'B'),
    ("initials('  jo   kim ')", 'JK'),
    ("initials('')", ''),
    ("initials('a\\tb-c')", 'AB'),
])
