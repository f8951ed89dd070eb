from support import library

library("spans.mjs", [
    ('merge([[1, 3], [2, 5]])', [[1, 5]]),
    ('gaps([[1, 2], [4, 6]])', [[2, 4]]),
    ('merge([[10, 12], [2, 9], [3, 4]])', [[2, 9], [10, 12]]),
    ('gaps([[5, 6], [1, 2], [2, 3]])', [[3, 5]]),
    ('[merge([]), gaps([])]', [[], []]),
    ('merge([[2, 2]])', 'throws RangeError'),
    ('gaps([[3, 1]])', 'throws RangeError'),
    ('{ const s = [[2, 5], [1, 3]]; merge(s); gaps(s); s }', [[2, 5], [1, 3]]),
])
