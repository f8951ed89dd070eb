from support import library

library("pages.mjs", [
    ('pageCount(11, 5)', 3),
    ('pageCount(1, 5)', 1),
    ('pageCount(10, 5)', 2),
    ('pageCount(0, 5)', 0),
    ('pageCount(7, 1)', 7),
])
