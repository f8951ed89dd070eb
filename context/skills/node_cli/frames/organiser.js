{{example}}
A tool for our library: add a book with its author, note that one was lent, remove one, give a title 1 to 3 stars, fine a reader, and list the books with the date each was lent. It must remember them between runs.
{{answer}}
// Commands: add, lend, remove, rate, fine, list
class Library {
  books = [];
  stars = {};
  fines = {};

  add(title, author) {
    this.books.push({ title, author, lent: null });
  }

  lend(number) {
    this.books[number - 1].lent = new Date().toISOString().slice(0, 10);
  }

  remove(number) {
    this.books.splice(number - 1, 1);
  }

  rate(title, stars) {
    if (!(stars >= 1 && stars <= 3)) throw new Error("Give 1 to 3 stars.");
    this.stars[title] = [...(this.stars[title] ?? []), stars];
  }

  fine(name, amount) {
    this.fines[name] = (this.fines[name] ?? 0) + amount;
  }

  list() {
    return this.books.map((book, index) => `${index + 1}. ${book.title} by ${book.author}${book.lent ? ` - lent ${book.lent}` : ""}`);
  }
}
{{ask}}
Write only a class, with a method for each command that is asked for. Its data is saved for it, so it uses no files.
{{reply}}
// Commands:{{code}}

require("./command-line.cjs").runCommands({{class}});
