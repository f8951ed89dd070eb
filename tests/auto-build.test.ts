import { execSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { failureView } from "../ui/views/failure.js";
import { useBrowser } from "./support/browser.js";
import { attempts, expectReplays, prompts, setUpSmall } from "./support/drafts.js";
import { put, say, write } from "./support/harness.js";

const double = (factor) => `def double(number):\n    return number * ${factor}.0\n`;
/** A function that always gives the same, twice over, so that the drafts agree. */
const always = (result) => Array(2).fill(`def answer(*values):\n    return ${JSON.stringify(result)}\n`);
/** Every other draft of a Node function follows a sketch in Python. */
const sketched = (...drafts) =>
  drafts.flatMap((draft, index) => (index % 2 ? [" sketch():\n    pass\n", draft] : draft));
const trying = (...values) => values.map((each) => `python3 main.py ${each}\n`).join("");
const use = (lab, command) => execSync(command, { cwd: lab.workspace, encoding: "utf8", stdio: "pipe" });

describe("an example in the brief", () => {
  test("becomes a test before any code, and the printed command works", async () => {
    const lab = await setUpSmall(["21 => 42", trying(4), double(3), double(2), double(2)]);
    const outcome = await lab.build("Double a number: 21 gives 42");
    expect(outcome).toMatchObject({
      status: "verified",
      reason: "1 example from the brief passed: `python3 main.py 21` prints 42",
      files: ["main.py", "test_examples.json", "test_examples.py"],
      run: "python3 main.py 21",
    });
    expect(use(lab, outcome.run)).toBe("42\n");
    expect(lab.of("stage")[0].summary).toContain("from the python skill");
    expect(prompts(lab)[2]).toContain("(21) must return 42");
    expect(attempts(lab).slice(0, 2)).toEqual(["0 of 1 test passed.", "1 of 1 test passed."]);
    expect(lab.of("stage").findLast(({ name }) => name === "attempt 3").state).toBe("done");
    await expectReplays(lab);
  });

  test.each([
    ["python", "print(1)\n"],
    ["node_cli", "console.log(1);\n"],
  ])("that fails is named as the brief's, and shown without the runner's code, under %s", async (skill, draft) => {
    const lab = await setUpSmall(["21 => 42", draft], { skills: [skill], max_steps: 1 });
    const { reason, check } = await lab.build("Double a number, with a --si option: 21 gives 42");
    expect(reason).toMatch(/^The check with the brief's examples .* still fails/);
    expect(failureView(check).markup).toContain("42");
    expect(failureView(check).markup).not.toMatch(/lambda|context|false/);
  });

  test("is not enough: of drafts that pass it, the one that another agrees with on other input is kept", async () => {
    const [lucky, other] = ["return number + 21", "return number + number"].map(
      (body) => `def double(number):\n    ${body}\n`,
    );
    const lab = await setUpSmall(["21 => 42", trying(4, 9), lucky, double(2), other]);
    expect((await lab.build("Double a number: 21 gives 42")).status).toBe("verified");
    expect(lab.read("main.py")).toContain("number * 2.0");
    expect(lab.of("stage").at(-1).summary).toBe("Kept attempt 2: another draft prints the same.");
    await expectReplays(lab);
  });

  test.each([
    ["python", (text) => `print("${text}")\n`],
    ["node_cli", (text) => `console.log("${text}");\n`],
  ])("is not met by an output that also holds another answer, under %s", async (skill, printing) => {
    const replies = ["1536 => 1.5 KB", printing("12.00 KB 1.5 KB"), printing("1536 bytes is 1.5 KB")];
    const lab = await setUpSmall(replies, { skills: [skill] });
    await lab.build("A readable size, with a --si option: 1536 gives 1.5 KB");
    expect(attempts(lab)).toEqual(["0 of 1 test passed.", "1 of 1 test passed."]);
  });

  test("that one draft passes is settled once three more have failed", async () => {
    const lab = await setUpSmall(["21 => 42", trying(4), ...[2, 3, 4, 5].map(double)]);
    expect((await lab.build("Double a number: 21 gives 42")).status).toBe("verified");
    expect(attempts(lab)).toHaveLength(4);
  });

  test("that the model misses is read from the brief's end, and drafts are compared on numbers near it", async () => {
    const capped = "def double(number):\n    return min(number * 2, 50)\n";
    const lab = await setUpSmall(["none", trying(4), capped, double(2), double(2)]);
    expect((await lab.build("Double a number. 21 gives 42.")).status).toBe("verified");
    expect(use(lab, "python3 main.py 100")).toBe("200\n");
  });

  test("is not found in a long list of numbers, and the search ends", async () => {
    const lab = await setUpSmall(["none", trying(4), double(2)], { max_steps: 1 });
    await lab.build(`Double a number, such as these: ${"1234567 ".repeat(30)}or so.`);
    expect(lab.read("test_examples.json")).not.toContain("1234567");
  });

  test("is dropped if the brief does not hold it", async () => {
    const lab = await setUpSmall(["5 => 10", trying(4), double(2), double(2), double(2)]);
    expect((await lab.build("Double a number")).status).toBe("unverified");
    expect(lab.read("test_examples.json")).not.toContain("10");
  });

  test("needs no model when it is written as a session, and the brief names the file", async () => {
    const lab = await setUpSmall(["def add(a, b):\n    return a + b\n"]);
    const brief = 'Write add.py:\n```python\ndef add(a, b):\n    """\n    >>> add(2, 3)\n    5\n    """\n```';
    expect(await lab.build(brief)).toMatchObject({ status: "verified", files: expect.arrayContaining(["add.py"]) });
    expect([lab.server.offered, lab.has("main.py")]).toEqual([[], false]);
  });

  test.each([
    ["keeps a number that the model left out", "300 grams for 4, scaled to 6, gives 450.", "300 4 => 450", "300 4 6"],
    [
      "leaves out the words between its figures",
      "A pace: 10 km in 52:30 gives 450",
      "10 km in 52:30 => 450",
      "10 52:30",
    ],
    ["keeps a command before its figures", "A calculator: add 400 50 gives 450", "add 400 50 => 450", "add 400 50"],
    ["keeps its punctuation", 'Brackets: "(a[b)]" gives 450', '"(a[b])" => 450', "'(a[b)]'"],
    ["stays text in its command", "Score a line: 'a; touch b' gives 450", '"a; touch b" => 450', "'a; touch b'"],
  ])("%s", async (_, brief, copied, words) => {
    const lab = await setUpSmall([copied, trying(), ...always(450)]);
    expect(await lab.build(brief)).toMatchObject({ status: "verified", run: `python3 main.py ${words}` });
  });

  test("is the docstring of every other draft, and is not left in the program", async () => {
    const lab = await setUpSmall(["21 => 42", trying(4), double(2), double(2)]);
    await lab.build('Double a number: 21 gives 42 """');
    expect(lab.server.requests.slice(-2).map(({ messages }) => messages.at(-1).content)).toEqual([
      `\`\`\`python\ndef double(number):\n    """Double a number: 21 gives 42 '\n\n    >>> double(21)\n    42\n    """\n`,
      "```python\n",
    ]);
    expect(lab.read("main.py").startsWith(double(2))).toBe(true);
  });

  test.each([
    ["python", "a b a", "failed"],
    ["python", "not a b", "failed"],
    ["python", "Tags: a b.", "verified"],
    ["node_cli", "a b a", "failed"],
    ["node_cli", "Tags: a b.", "verified"],
  ])("may be a web address, and under %s the output `%s` is %s", async (skill, output, status) => {
    const draft = skill === "python" ? always(output)[0] : ` tags(link) {\n  return "${output}";\n}\n`;
    const lab = await setUpSmall(["https://a.org/b => a b", trying(), draft], { skills: [skill], max_steps: 1 });
    expect((await lab.build("A link's tags: https://a.org/b gives a b")).status).toBe(status);
  });

  test("is not met by a draft that ignores a parameter", async () => {
    const area = (width) => `def area(width, height):\n    return ${width} * height  # width times height\n`;
    const lab = await setUpSmall(["3 4 => 12", trying("5 6"), area(3), area("width"), area("width")]);
    await lab.build("An area: 3 and 4 gives 12");
    expect([attempts(lab)[0], use(lab, "python3 main.py 5 6")]).toEqual(["It never uses its parameter width.", "30\n"]);
  });

  test("loses a word that is a unit in every use", async () => {
    const lab = await setUpSmall(["21 km => 42", trying("4 km", "9 km"), double(2), double(2)]);
    expect((await lab.build("There and back: 21 km gives 42")).run).toBe("python3 main.py 21");
  });

  test("settles the decimal places that are printed", async () => {
    const lab = await setUpSmall(["21 => 42.00", trying(4), double(2), double(2)]);
    await lab.build("Double a price: 21 gives 42.00");
    expect(use(lab, "python3 main.py 0.25")).toBe("0.50\n");
  });

  test.each([
    ["python", ["def upto(n):\n    return list(range(1, n + 1))\n"]],
    ["node_cli", [" upto(n) {\n  return Array.from({ length: n }, (_, at) => at + 1);\n}\n"]],
  ])("settles that a list is printed on one line, under %s", async (skill, drafts) => {
    const lab = await setUpSmall(["3 => 1, 2, 3", trying(), ...drafts], { skills: [skill], max_drafts: 1 });
    expect(use(lab, (await lab.build("Count up: 3 gives 1, 2, 3")).run)).toBe("1, 2, 3\n");
  });

  test("gets a repair when a draft misses it only in spacing or case", async () => {
    const lab = await setUpSmall(["ab => Alfa Bravo", trying("c"), always("alfaBravo")[0], ...always("Alfa Bravo")]);
    await lab.build("Spell a word: ab gives Alfa Bravo");
    expect(prompts(lab)[3]).toMatch(/alfaBravo.*spacing/s);
  });

  test("proves a Node tool, whose second draft is translated from Python", async () => {
    const code = (name) => ` shout(text) {\n  return ${name}.toUpperCase();\n}\n\nshout("demo");\n`;
    const lab = await setUpSmall([
      "hi => HI",
      "node cli.js ok\n",
      ...sketched(code("txt"), code("text"), code("text")),
    ]);
    expect(await lab.build("A Node.js tool that shouts: hi gives HI")).toMatchObject({
      status: "verified",
      run: "node cli.js hi",
    });
    expect(prompts(lab)[4]).toMatch(/def sketch.*Translate/s);
    expect(lab.read("cli.js")).not.toContain("demo");
    expect(use(lab, "npm start -s -- you 2")).toBe("YOU 2\n");
  });

  test("is met by a Node program that assigns to a constant, which becomes a variable", async () => {
    const code = "const sum = 0;\nconst more = 2;\nsum += more;\nconsole.log(sum);\n";
    const lab = await setUpSmall(["1 => 2", code]);
    expect((await lab.build("A Node sum, with a --fast option: 1 gives 2")).status).toBe("verified");
    expect(lab.read("cli.js")).toMatch(/^let sum = 0;\nconst more/);
  });

  test("cannot be bent by the model in the tool loop", async () => {
    const bent = write(
      "test_examples.json",
      '{"program":"main.py","examples":[{"command":"python3 main.py 21","gives":"63"}]}',
      { overwrite: true },
    );
    const lab = await setUpSmall(["21 => 42", trying(4), double(3), bent, say("Done.")], { max_drafts: 1 });
    expect((await lab.build("Double a number: 21 gives 42")).status).toBe("failed");
    expect(lab.read("test_examples.json")).toContain('"42"');
  });
});

describe("with no example in the brief", () => {
  test("a program is run on a sample file, and the user sees its real output", async () => {
    const program = 'def total(rows):\n    open("seen.txt", "w")\n    return sum(row["amount"] for row in rows)\n';
    const choice = /program for|tool that works|Yes/;
    const lab = await setUpSmall(["none", "amount\n1\n2.5\n", program, program, program], { choice });
    expect(await lab.build("Sum a CSV file's amounts")).toMatchObject({
      status: "unverified",
      reason: expect.stringMatching(/\$ python3 main.py sample.csv\n4.5$/),
    });
    expect(prompts(lab)[2]).toContain('[{"amount": 1}, {"amount": 2.5}]');
    expect(lab.has("seen.txt")).toBe(false);
    put(lab.workspace, { "saved.csv": Buffer.from("\uFEFFName;Amount\r\nZoë;1,5\r\n\r\nBo;2\r\n", "utf16le") });
    expect(use(lab, "python3 main.py saved.csv")).toBe("3.5\n");
  });

  test("drafts agree on what they find in a text, whatever their labels", async () => {
    const counting = (label, more = "") =>
      ` count(text) {\n  return \`${label} \${text.split("\\n").length${more}}\`;\n}\n`;
    const drafts = [counting("Lines:", " + 1"), counting("Total"), counting("Rows ="), counting("All")];
    const replies = ["none", "a\nb\n", ...sketched(...drafts)];
    const lab = await setUpSmall(replies, { choice: /program for|tool that works|Yes|text file/ });
    expect((await lab.build("Count a file's lines, in JavaScript")).reason).toMatch(/sample.txt\nTotal 5$/);
  });

  test.each([
    ["python", "def shared(one, other):\n    return [line for line in one.split() if line in other]\n"],
    ["node_cli", ' shared(one, other) {\n  return one.split("\\n").filter((line) => other.includes(line));\n}\n'],
  ])("a program for two files is given both, under %s", async (skill, draft) => {
    const tried = `${skill === "python" ? "python3 main.py" : "node script.js"} a.txt b.txt\n`;
    const lab = await setUpSmall(["none", tried, "a\nb\nc\n", draft], {
      skills: [skill],
      max_drafts: 1,
      choice: /tool that works|no file|Two text/,
    });
    expect((await lab.build("What two files share")).reason).toMatch(/sample.txt other.txt\nb$/);
  });

  test("a second file that the model makes up is not taken for a second input", async () => {
    const replies = ["none", "python3 main.py in.txt out.txt\n", "a\n", "def first(text):\n    return text[0]\n"];
    const lab = await setUpSmall(replies, {
      skills: ["python"],
      max_drafts: 1,
      choice: /tool that works|no file|A text/,
    });
    expect((await lab.build("Print the first name")).reason).toMatch(/main.py sample.txt\na$/);
  });

  test("a program for a folder is tried on a sample one, which stays as it was", async () => {
    const draft = 'def tidy(folder):\n    os.remove(folder + "/photo.jpeg")\n    return sorted(os.listdir(folder))\n';
    const lab = await setUpSmall(["none", draft], { choice: /program for|tool that works|a folder|A folder/ });
    expect((await lab.build("Delete the photos in a folder")).reason).toMatch(/sample_folder\nMy notes.txt\nold$/);
    expect(lab.has("sample_folder/photo.jpeg")).toBe(true);
  });

  test("an organiser is a class, tried in a session that leaves no data behind", async () => {
    const notes =
      ' add, show\nclass Notes:\n    def __init__(self):\n        self.all = []\n\n    def add(self, text):\n        self.all.append(text)\n\n    def keep(self):\n        open("all", "w")\n\n    def show(self):\n        return self.all\n';
    const session = trying("add Buy milk", "add $(touch x)", "show");
    const lab = await setUpSmall(["none", notes.replace("self.all.append", "all.append"), session, notes], {
      choice: /program for|organiser/,
    });
    expect((await lab.build("Keep notes")).reason).toMatch(/show\nBuy milk\n\$\(touch x\)$/);
    expect(prompts(lab)[3]).toContain('add("Buy milk")');
    expect(lab.has("data.json")).toBe(false);
    expect(lab.read("main.py")).toContain("append(text)\n\n    def show");
    expect(lab.server.requests[1].messages[2].content).toContain("class Library");
  });

  test("a draft that turns the first trial down is not kept", async () => {
    const refusing = 'def double(number):\n    raise ValueError("No")\n';
    const lab = await setUpSmall(["none", trying(4), refusing, double(2), double(2), double(2)]);
    expect(use(lab, (await lab.build("Double a number")).run)).toBe("8\n");
  });

  test("a game is played, and a server is started", async () => {
    const game = (reading) => `while ${reading} < 50:\n    print("Higher")\n`;
    const lab = await setUpSmall([game("input()"), game("int(input())")], { choice: /program for|game/ });
    expect((await lab.build("Guess my number")).status).toBe("unverified");
    expect(prompts(lab)[1]).toContain("TypeError");
    const server = await setUpSmall(["http.createServer().listen(0);\n"], { choice: /program for|server/ });
    expect(await server.build("A Node server")).toMatchObject({ status: "unverified", run: "node cli.js" });
  });

  test("a made-up value is dropped when fresh drafts agree against it", async () => {
    const square = (body) => `def square(n):\n    return ${body}\n`;
    const lab = await setUpSmall(["none", "square(2) => 4\nsquare(3) => 10", square("n * n"), square("n ** 2")]);
    expect(await lab.build("Write square.py with square(n)")).toMatchObject({
      status: "verified",
      reason: expect.stringMatching(/^1 example that the model made up passed/),
    });
    expect(lab.notices()).toMatch(/dropped: `square\(3\)` returns 10/);
    expect(prompts(lab)[2]).not.toContain("10");
  });
});

describe("what a brief asks for", () => {
  const page = "<h1>Sales</h1></header><main><p>Up by a tenth this year.</p></main>\n";

  test("a page is written inside its starter's frame, and a library's name is not a file", async () => {
    const lab = await setUpSmall([page, `${page.replace("tenth", "fifth")}</body></html>`], {
      choice: /library|web page|site about/,
    });
    expect(await lab.build("A sales page with Chart.js")).toMatchObject({ status: "verified", files: ["index.html"] });
    expect(lab.read("index.html")).toMatch(/^<!DOCTYPE html>.*<title>Sales<\/title>.*style\.css.*tenth.*<\/html>\n$/s);
    expect(lab.has("style.css")).toBe(true);
  });

  test.each(["Who Wants to Be a Millionaire quiz", "Run-length encoder", "Can you make a game?", "A timer, no tests"])(
    "is the model's choice, and not that of a word in it: %s",
    async (brief) => {
      const lab = await setUpSmall(["print(1)\n"], { check: false });
      expect((await lab.build(brief)).files).toEqual(["main.py"]);
    },
  );

  test("a question leaves the folder empty", async () => {
    const lab = await setUpSmall(["A function with its scope."], { choice: /lesson/ });
    expect(await lab.build("¿Qué es un closure?")).toMatchObject({
      status: "unverified",
      answer: "A function with its scope.",
    });
    expect(readdirSync(lab.workspace)).toEqual([]);
  });

  test("several files are asked for one at a time, each with the others in sight", async () => {
    const lab = await setUpSmall(["def one():\n    return 1\n", "from a import one\nprint(one())\n"], {
      check: "python3 b.py",
    });
    expect(await lab.build("Write a.py and b.py")).toMatchObject({ status: "verified", files: ["a.py", "b.py"] });
    expect(prompts(lab)[1]).toMatch(/return 1.*b\.py\.$/s);
  });

  test("a skill that needs the network is not chosen silently", async () => {
    const lab = await setUpSmall([], { choice: /web page/ });
    await expect(lab.build("A React counter")).rejects.toThrow(/react_js.*--registries/);
  });

  test("a follow-up changes the file that was written, and knows the first brief", async () => {
    const lab = await setUpSmall(["def greet():\n    return 'hi'\n", "def greet():\n    return 'HI'\n"], {
      check: false,
    });
    await lab.build("A greeter");
    await lab.agent.followUp("Make it louder");
    expect(lab.read("main.py")).toContain("HI");
    expect(prompts(lab)[1]).toMatch(/A greeter.*Make it louder.*'hi'/s);
  });
});

describe("a new page", () => {
  const browser = useBrowser();
  const open = async (lab) => {
    const { page } = await browser();
    await page.goto(pathToFileURL(join(lab.workspace, "index.html")).href);
    return page;
  };

  test("must show the brief's prices, and loses the pictures and the server that the model made up", async () => {
    const page = (text) =>
      `<h1>Keys</h1></header><p>${text}</p><img src="me.jpg"><form action="https://a.example/send"><input></form>\n`;
    const lab = await setUpSmall([page("Lessons"), page("£18.00 a lesson")], { choice: /web page|site about/ });
    expect(await lab.build("A site for my lessons at £18")).toMatchObject({
      status: "verified",
      reason: expect.stringContaining("it shows 18"),
    });
    expect(prompts(lab)[1]).toContain('leaves out "18"');
    expect(lab.read("index.html")).not.toMatch(/me\.jpg|a\.example/);
  });

  test("is not verified while it leaves out a name in the brief", async () => {
    const lab = await setUpSmall(["<h1>Willow Yoga</h1></header>\n"], { choice: /web page|site about/ });
    expect(await lab.build("A site for Willow Yoga in Leeds")).toMatchObject({
      status: "unverified",
      reason: "The page is whole, but does not mention Leeds.",
    });
  });

  const section = (id, text) => `<section id="${id}">\n  <h2>${id}</h2>\n  <p>${text}</p>\n</section>\n`;
  const site = `<h1>Willow Yoga</h1></header>\n${section("Home", "Hello")}<section><h2>Join</h2><p>Come</p></section><footer>a@b.org</footer>\n`;

  test("gets a section for what it left out, and another in a follow-up", async () => {
    const replies = [site, section("Prices", "8 pounds"), section("join", "Come along") + section("Hours", "Nine")];
    const lab = await setUpSmall(replies, { choice: /web page|site about|one page|change/ });
    expect((await lab.build("A site for Willow Yoga, at 8 pounds a class")).status).toBe("verified");
    expect(prompts(lab)[1]).toContain("leaves out: at 8 pounds a class");
    await lab.agent.followUp("Add the hours");
    const page = await open(lab);
    expect(await page.locator("nav a").allTextContents()).toEqual(["Home", "Join", "Prices", "Hours"]);
    expect(await page.textContent("footer")).toBe("a@example.com");
    expect(await page.locator("section p").allTextContents()).toEqual(["Hello", "Come along", "8 pounds", "Nine"]);
  });

  test("becomes several pages that link to each other, if the brief asks for them", async () => {
    const lab = await setUpSmall([site, section("join", "Write")], { choice: /web page|site about|several|change/ });
    expect(await lab.build("A site with a home page and one on how to join")).toMatchObject({
      status: "verified",
      files: ["index.html", "join.html"],
    });
    const page = await open(lab);
    expect(await page.locator("section p").allTextContents()).toEqual(["Hello"]);
    await page.getByRole("link", { name: "Join" }).click();
    await page.waitForURL(/join\.html/);
    expect([await page.title(), await page.textContent("section p")]).toEqual(["Willow Yoga", "Come"]);
    await expectReplays(lab);
    await lab.agent.followUp("Say write, not come");
    expect(lab.read("join.html")).toContain("Write");
  });

  test("a calculator is a function, held against the brief's example, that gets a form", async () => {
    const area = (sign) => ` wallArea(width, height) {\n  return width ${sign} height;\n}\n`;
    const lab = await setUpSmall(["3 4 => 12", ...sketched(area("+"), area("*"))], { choice: /web page|calculator/ });
    expect((await lab.build("A page for a wall's area: 3 and 4 gives 12")).reason).toContain("typing 3, 4 shows 12");
    const page = await open(lab);
    await page.getByLabel("Width").fill("2,5");
    await page.getByLabel("Height").fill("3");
    expect([await page.title(), await page.textContent("output")]).toEqual(["Wall Area", "7.5"]);
  });

  test("a calculator that shows more than the example's answer fails", async () => {
    const tags = (result) => ` tags(text) {\n  return "${result}";\n}\n`;
    const lab = await setUpSmall(["ab => a b", ...sketched(tags("a b a"), tags("a b"))], {
      choice: /web page|calculator/,
    });
    expect((await lab.build("A page for tags: ab gives a b")).status).toBe("verified");
    expect(attempts(lab)).toHaveLength(2);
  });

  test("a game on a grid gets a button for each cell", async () => {
    const game =
      ' click(index)\nclass Dots {\n  board = ["", "", "", ""];\n  click(index) {\n    this.board[index] = "x";\n  }\n  show() {\n    return this.board.join("").length;\n  }\n}\n';
    const lab = await setUpSmall([game.replace("\n", ", restart()\n"), game], { choice: /web page|on a grid/ });
    expect((await lab.build("A game of dots")).status).toBe("unverified");
    expect(attempts(lab)[0]).toBe("It has no method for restart.");
    const page = await open(lab);
    await page.getByTitle("Cell 4").click();
    expect([await page.locator("button").allTextContents(), await page.textContent("output")]).toEqual([
      ["", "", "", "x"],
      "1",
    ]);
    const { width, height } = await page.getByTitle("Cell 1").boundingBox();
    expect([Math.round(width / height), height > 40]).toEqual([1, true]);
  });

  test("a list is a class that gets buttons, and is still there after a reload", async () => {
    const list = (name) =>
      ` add\nclass Tasks {\n  all = [];\n  add(task) {\n    ${name}.push(task);\n  }\n  show() {\n    return this.all;\n  }\n}\n`;
    const lab = await setUpSmall([list("all"), list("this.all")], { choice: /web page|keeping/ });
    expect((await lab.build("A page of tasks")).status).toBe("unverified");
    expect(prompts(lab)[1]).toContain('when "Add" is pressed: all is not defined');
    const page = await open(lab);
    await page.getByLabel("Task").fill("<b>Milk");
    await page.getByRole("button", { name: "Add" }).click();
    await page.reload();
    expect(await page.textContent("output")).toBe("<b>Milk");
  });
});
