from support import program

program("greet.py", [
    (['Ada'], '', ['Hello, Ada!'], 0),
    (['li Wei'], '', ['Hello, li Wei!'], 0),
    ([], '', ['Hello, stranger!'], 0),
])
