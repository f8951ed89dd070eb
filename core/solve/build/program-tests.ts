import { count, shellQuote, shorten } from "../../../helpers/words.js";
import { commandFor } from "../../check/detect.js";
import { nameOf } from "../../check/verdict.js";
import type { Thread } from "../../history/thread.js";
import type { ChatMessage } from "../../model/model.js";
import type { Ending } from "../../outcome.js";
import type { Assignment } from "../assignment.js";
import type { Attempt } from "../attempts.js";
import { dropDisputed, type IsTestOf } from "../disputed.js";
import { describeExample, type Example, examplesIn, functionsIn, madeUpCalls, splitWords } from "../examples.js";
import { spelledFor } from "../written-calls.js";
import { Agreement, type Probed, wordsAndNumbersIn } from "./agreement.js";
import { writeExamples } from "./examples-file.js";
import { type EntrySettings, type Layout, placesIn, separatorIn } from "./frame.js";
import { notesOn, takesNumbers } from "./notes.js";
import type { ProjectTests } from "./project-tests.js";
import { type Samples, samplesFor } from "./samples.js";
import {
  dataFileIn,
  draftCommands,
  filesOf,
  inputOf,
  nearbyCommands,
  sampleFile,
  valueCommands,
  withoutUnits,
} from "./trial.js";
import { outputsOf, transcriptOf } from "./trial-run.js";

/** The tests of a new program: its examples, which a harness from the skill's starter runs. */
export class ProgramTests implements ProjectTests {
  agreement: Agreement | undefined;
  private examples: Example[] = [];
  /** More inputs, on which drafts are compared. They are no tests, since the brief's own examples are. */
  private probes: string[] = [];
  private samples: Samples = { files: {}, paths: [] };
  /** How to try the program is asked of the model once it has written a draft. */
  private awaitsDraft = false;
  private readonly command: string;

  constructor(
    private readonly task: Assignment,
    private readonly thread: Thread,
    private readonly program: string,
    private readonly harness: { path: string; text: string },
    private readonly layout: Layout | undefined,
  ) {
    this.command = commandFor(program);
  }

  /** Takes the brief's examples, or makes some up, before there is any code. */
  async gather(): Promise<void> {
    const { command, layout, thread } = this;
    const { brief, run } = this.task;
    if (layout && !layout.entry) return this.tryWith([command]);
    const given = await examplesIn(brief, command, thread);
    this.examples = given.filter((each) => each.command === undefined || this.mayRun(each.command));
    if (layout?.entry === "function")
      this.agreement = new Agreement(this.probe, this.labelsOf, this.examples.length > 0);
    if (this.examples.length > 0) {
      if (layout?.entry === "function") await this.makeUpProbes();
    } else if (functionsIn(brief).length > 0) this.examples = await madeUpCalls(brief, thread);
    else return this.makeUpInput();
    const source = this.examples.some(({ made_up }) => made_up) ? "the model" : "the brief";
    const summary = `From ${source}: ${this.examples.map(describeExample).join("; ")}`;
    if (this.examples.length > 0) run.session.emit({ type: "stage", name: "examples", state: "done", summary });
  }

  settings(): EntrySettings {
    const { layout, samples, examples } = this;
    if (layout?.entry !== "function") return {};
    const takes = takesNumbers([...this.commands(), ...this.probes]) ? "numbers" : undefined;
    return { reads: samples.reading, places: placesIn(examples), between: separatorIn(examples), takes };
  }

  notes(): string {
    const { examples, samples, layout } = this;
    const sample = samples.files[samples.paths[0] ?? ""];
    const untold = examples.filter(({ call }) => !call || !this.task.brief.includes(call));
    return notesOn(untold, { entry: layout?.entry, reading: layout && samples.reading, sample });
  }

  async write(draft: readonly ChatMessage[] = []): Promise<void> {
    if (this.awaitsDraft && draft.length > 0) await this.askForTrial(draft);
    const { program, examples, harness, samples } = this;
    const files = { ...samples.files, [harness.path]: harness.text };
    const spelled = examples.map((each) => spelledFor(program, each));
    await writeExamples({ program, examples: spelled }, files, this.task, this.thread);
  }

  dropDisputed(attempts: readonly Attempt[]): boolean {
    const isTestOf: IsTestOf = ({ id }, _, index) => id.endsWith(`example_${index + 1}`);
    return dropDisputed(this.examples, attempts, isTestOf, this.thread);
  }

  /** Says what the examples prove. Where they prove nothing, the user gets the program's real output to judge by. */
  async explain(ending: Ending): Promise<Ending> {
    const { examples } = this;
    if (examples.length === 0) return ending;
    const valued = examples.filter(({ gives, dropped }) => gives !== undefined && !dropped);
    const [first] = valued;
    if (ending.status === "failed") {
      const check = this.task.verifier.last;
      if (!check || valued.every(({ made_up }) => made_up)) return ending;
      const name = `The check with the brief's examples (${check.command})`;
      return { ...ending, reason: ending.reason.replace(nameOf(check), () => name) };
    }
    if (ending.status === "verified" && first) {
      const whose = first.made_up ? "that the model made up" : "from the brief";
      const shown = `${shorten(describeExample(first), 120)}${valued.length > 1 ? ", …" : ""}`;
      const doubt = this.agreement?.isDivided() ? ". The drafts that pass differ on other input, so try some." : "";
      return { ...ending, reason: `${count(valued.length, "example")} ${whose} passed: ${shown}${doubt}` };
    }
    if (first) return ending;
    const reason = "No example was found in the brief to hold the program against. Give one to have it proven.";
    const transcript = this.commands().length > 0 && (await transcriptOf(this.commands(), this.task));
    return {
      ...ending,
      status: "unverified",
      reason: transcript ? `${reason} It prints this:\n${transcript}` : reason,
    };
  }

  private async makeUpProbes(): Promise<void> {
    const probes = await valueCommands(this.task.brief, this.command, this.commands(), this.thread);
    const all = [...this.commands(), ...probes];
    this.probes = probes.map((each) => withoutUnits(each, all));
    for (const example of this.examples) example.command &&= withoutUnits(example.command, all);
  }

  private async makeUpInput(): Promise<void> {
    const { command, layout, task, thread } = this;
    let input = layout?.entry === "class" ? "values" : await inputOf(task.brief, thread);
    if (input === "values" && layout?.entry === "function") {
      const commands = await valueCommands(task.brief, command, [], thread);
      // What the model tries the program on tells more than what it says of it. A second file may be for the output.
      const { length } = splitWords(commands[0] ?? "").filter(dataFileIn);
      if (length > 0) input = length > 1 ? await filesOf(task.brief, thread) : "text";
      else this.tryWith(commands);
    }
    if (input !== "values") this.samples = await samplesFor(input, task, thread);
    // Such a program may change the folder, so no two runs of it need print the same.
    if (input === "folder") this.agreement = undefined;
    this.awaitsDraft = this.examples.length === 0;
  }

  private async askForTrial(draft: readonly ChatMessage[]): Promise<void> {
    const { command, thread } = this;
    const [usage = ""] = this.layout ? await outputsOf([`${command} --help`], this.task) : [];
    // A draft that cannot even say how it is used is tried bare, and the next one is asked.
    this.awaitsDraft = this.layout !== undefined && !usage;
    const needs = usage.replace(/ \[\w+\]/g, "").trim();
    if (this.awaitsDraft || needs.endsWith(command)) return this.tryWith([command]);
    const { paths } = this.samples;
    const parameters = needs.split(`${command} `)[1]?.split(" ");
    if (paths.length === parameters?.length) return this.tryWith([[command, ...paths].join(" ")]);
    const given = await draftCommands(command, usage.trim(), draft, thread);
    const name = dataFileIn(given.join(" "));
    if (name && paths.length === 0)
      this.samples = { files: { [name]: await sampleFile(name, this.task.brief, thread) }, paths: [name] };
    // The samples stand for whatever the model calls a file or a folder.
    const withSamples = (each: string): string => {
      const left = [...this.samples.paths];
      const words = splitWords(each).map((word) => ((dataFileIn(word) || word === ".") && left.shift()) || word);
      return words.map(shellQuote).join(" ");
    };
    this.tryWith(given.length > 0 ? given.map(withSamples) : [command]);
  }

  private tryWith(commands: readonly string[]): void {
    this.examples = commands.filter((each) => this.mayRun(each)).map((command) => ({ command, made_up: true }));
  }

  private commands(): string[] {
    return this.examples.flatMap(({ command, dropped }) => (command && !dropped ? [command] : []));
  }

  private readonly probe = async (): Promise<Probed | undefined> => {
    const commands = [...this.commands(), ...this.probes];
    const first = commands[0] ?? this.command;
    const [again, ...outputs] = await outputsOf([first, ...commands, ...nearbyCommands(first)], this.task);
    return again === outputs[0] ? { outputs, needed: commands.length } : undefined;
  };

  /** An example settles the form of the output. With none, a word that comes from the code is the draft's own choice. */
  private readonly labelsOf = ({ pieces }: Attempt): ((word: string) => boolean) => {
    if (this.examples.some(({ gives }) => gives)) return () => false;
    const input = new Set(wordsAndNumbersIn(`${this.commands().join(" ")} ${Object.values(this.samples.files)}`));
    const written = pieces.map(({ code }) => code.toLowerCase()).join("\n");
    return (word) => !/\d/.test(word) && !input.has(word) && written.includes(word);
  };

  /** Only the program itself is run, and the nogo rules hold for it as for any command. */
  private mayRun(command: string): boolean {
    return command.includes(this.program) && !this.task.workbench.parts.nogo.brokenByCommand(command);
  }
}
