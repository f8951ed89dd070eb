from support import program

program("tally.mjs", [
    ([], 'fig\nyam\nyam\n', ['2 yam', '1 fig'], 0),
    ([], 'red fig\n\n b \na\nb', ['2 b', '1 a', '1 red fig'], 0),
    (['--top', '1'], 'a\na\na\na\na\na\na\na\na\nb\nb\nb\nb\nb\nb\nb\nb\nb\nb\n', ['10 b'], 0),
    ([], '', [], 0),
    (['--top', '0'], 'a', [], 2),
    (['--top', 'x'], 'a', [], 2),
    (['--top'], 'a', [], 2),
])
