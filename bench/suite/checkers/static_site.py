import re
from html.parser import HTMLParser
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from support import expect


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.open = [Element("page")]
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        if tag == "li" == self.open[-1].tag:
            self.open.pop()
        self.open.append(SubElement(self.open[-1], tag, dict(attrs)))

    def handle_endtag(self, tag):
        while any(element.tag == tag for element in self.open) and self.open.pop().tag != tag:
            pass

    def handle_data(self, data):
        SubElement(self.open[-1], "text").text = data

    def texts(self, query):
        return ["".join(element.itertext()).strip() for element in self.open[0].findall(query)]

    def values(self, query, name):
        return {(element.get(name) or "").lstrip("./") for element in self.open[0].findall(query)}


for path, title in [("index.html", "Heron Ferry"), ("hours.html", "Hours")]:
    page = Page(path)
    expect(f"{path} lang", page.values(".//html", "lang"), {"en"})
    expect(f"{path} title and h1", page.texts(".//title") + page.texts(".//h1"), [title, title])
    expect(f"{path} links style.css", "style.css" in page.values(".//link[@rel='stylesheet']", "href"), True)
    expect(f"{path} missing links", {"index.html", "hours.html"} - page.values(".//nav//a", "href"), set())
expect("sailings", page.texts(".//ul[@id='sailings']/li"), ["08:15", "12:40", "17:05"])
css = Path("style.css").read_text(encoding="utf-8")
expect("body has a font-family", bool(re.search(r"\bbody\b[^{}]*\{[^}]*font-family\s*:", css)), True)
