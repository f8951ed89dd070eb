from support import library

library("clamp.mjs", [
    ('clamp(5, 0, 10)', 5),
    ('clamp(12, 0, 10)', 10),
    ('clamp(1, 3, 9)', 3),
    ('clamp(-4, -9, -2)', -4),
    ('clamp(0.5, 0, 1)', 0.5),
    ('clamp(7, 2, 2)', 2),
])
