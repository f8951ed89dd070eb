from support import library

library("stats.py", [
    ('median([3, 1, 2])', 2),
    ('median([4, 1, 3, 2])', 2.5),
    ('median([10, -2])', 4),
    ('median([])', 'throws ValueError'),
    ('(lambda v: [median(v), v])([9, 1, 5])', [5, [9, 1, 5]]),
])
