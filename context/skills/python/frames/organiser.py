{{example}}
A tool for our library: add a book with its author, note that one was lent, remove one, give a title 1 to 3 stars, fine a reader, and list the books with the date each was lent. It must remember them between runs.
{{answer}}
# Commands: add, lend, remove, rate, fine, list
class Library:
    def __init__(self):
        self.books = []
        self.stars = {}
        self.fines = {}

    def add(self, title, author):
        self.books.append({"title": title, "author": author, "lent": None})

    def lend(self, number):
        self.books[number - 1]["lent"] = str(date.today())

    def remove(self, number):
        del self.books[number - 1]

    def rate(self, title, stars):
        if not 1 <= stars <= 3:
            raise ValueError("Give 1 to 3 stars.")
        self.stars.setdefault(title, []).append(stars)

    def fine(self, name, amount):
        self.fines[name] = self.fines.get(name, 0) + amount

    def list(self):
        return [f"{n}. {b['title']} by {b['author']}{' - lent ' + b['lent'] if b['lent'] else ''}" for n, b in enumerate(self.books, 1)]
{{ask}}
Write only a class, with a method for each command that is asked for. Its data is saved for it, so it uses no files.
{{reply}}
# Commands:{{code}}


if __name__ == "__main__":
    from command_line import run_commands

    run_commands({{class}})
