from support import library

library("duration.py", [
    ("to_seconds('1h30m5s')", 5405),
    ('to_text(3605)', '1h5s'),
    ("to_seconds('90m')", 5400),
    ("to_seconds('0s')", 0),
    ('to_text(0)', '0s'),
    ('to_text(90060)', '25h1m'),
    ("to_seconds('')", 'throws ValueError'),
    ("to_seconds('5s1h')", 'throws ValueError'),
    ("to_seconds('12')", 'throws ValueError'),
    ('to_text(-1)', 'throws ValueError'),
])
