from support import program

program("expenses.py", [
    ([], 'category,amount\nbus,2\nbus,1.5\n', ['bus: 3.50', 'total: 3.50'], 0),
    ([], 'amount,note,category\n4,"a, b",tea\n-1.25,,"art, old"\n', ['art, old: -1.25', 'tea: 4.00', 'total: 2.75'], 0),
    ([], 'category,amount\n', ['total: 0.00'], 0),
    ([], 'category,amount\na,1\nb,x\n', [], 1),
])
