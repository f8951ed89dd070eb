from support import library

library("settings.mjs", [
    ('parseSettings("a = 1\\n")', {'a': '1'}),
    ('parseSettings("q=x=y")', {'q': 'x=y'}),
    ('parseSettings("  # a=1\\nplain\\nc=#fff")', {'c': '#fff'}),
    ('parseSettings("a=1\\r\\na=2\\r\\nb=")', {'a': '2', 'b': ''}),
    ('parseSettings("")', {}),
])
