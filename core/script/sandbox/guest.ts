import type { createCodec, Packed } from "./codec.js";
import type { createRenderer } from "./render.js";
import type { createSnapshots } from "./snapshot.js";
import type { createVariables, Scope } from "./variables.js";

/** How either side answers the other. After `wait`, the answer with that number comes as a message of its own. */
export type Answer = ["value", unknown] | ["error", message: string, trace?: string] | ["wait", number];

/** The members of a host object: its class, fields, and methods with their signatures. */
export type Outline = [type: string, fields: string[], methods: [name: string, signature: string][]];

export type Program = (scope: Scope) => () => Promise<unknown>;
export type Parts = [typeof createCodec, typeof createRenderer, typeof createVariables, typeof createSnapshots];
type Callable = (...args: unknown[]) => unknown;

/**
 * The sandbox's end of the bridge. Only text passes through `send`, so the host has nothing to fear from code that
 * tampers with this end. It returns the function that takes the host's messages.
 *
 * The sandbox runs this function's own text, so it must use nothing from outside itself.
 */
export function startGuest(
  send: (text: string) => string,
  [makeCodec, makeRenderer, makeVariables, makeSnapshots]: Parts,
): (text: string, program?: Program) => string {
  const FINISHED = Object.freeze({ finished: "done() ends the step" });
  const { render, signatures } = makeRenderer();
  const tasks = new Map<number, { scope: Scope; prompt: string }>();
  const waiting = new Map<number, { resolve: Callable; reject: Callable; scope: Scope | undefined }>();
  const exported = new Map<number, { callable: Callable; scope: Scope | undefined }>();
  const exportIds = new WeakMap<object, number>();
  const imported = new Map<number, WeakRef<object>>();
  const importIds = new WeakMap<object, number>();
  const unused = new FinalizationRegistry<number>((id) => {
    if (!imported.get(id)?.deref() && imported.delete(id)) ask("release", id);
  });
  let [ids, characters] = [0, 2000];

  const print = (...values: unknown[]): void => {
    const share = Math.floor(characters / Math.max(1, values.filter((value) => typeof value === "object").length));
    ask("print", values.map((value) => (typeof value === "string" ? value : render(value, share))).join(" "));
  };
  const console = Object.fromEntries(["log", "info", "warn", "error", "debug", "table", "dir"].map((n) => [n, print]));
  Object.assign(globalThis, { console });
  const variables = makeVariables();

  function ask(...message: unknown[]): unknown {
    const scope = variables.current;
    const text = send(encode(message));
    // The host may have called back in, for another task.
    variables.current = scope;
    const [kind, value] = decode(text) as Answer;
    if (kind === "error") throw new Error(value);
    if (kind === "value") return value;
    return new Promise((resolve, reject) => waiting.set(value, { resolve, reject, scope }));
  }

  function standIn(id: number, [type, fields, methods]: Outline): object {
    const parent = { constructor: { name: type } };
    const self: object = Object.create(parent);
    // Each member looks its number up through `self`, which keeps the host's object for as long as any is in use.
    for (const [name, signature] of methods) {
      const value = (...args: unknown[]): unknown => ask("method", importIds.get(self), name, args);
      signatures.set(value, signature);
      importIds.set(value, -id);
      Object.defineProperty(parent, name, { value });
    }
    for (const name of fields) {
      const set = (): never => {
        throw new TypeError(`${type}.${name} is read-only here. Call a method, or work on a copy.`);
      };
      Object.defineProperty(self, name, { get: () => ask("field", importIds.get(self), name), set, enumerable: true });
    }
    return self;
  }

  function pack(value: object): Packed | undefined {
    if ((importIds.get(value) ?? 0) > 0) return ["yours", importIds.get(value)];
    if (typeof value !== "function") return undefined;
    const id = exportIds.get(value) ?? ++ids;
    exportIds.set(value, id);
    if (!exported.has(id)) exported.set(id, { callable: value as Callable, scope: variables.current });
    const task = [...tasks.values()].find(({ scope }) => scope === variables.current);
    const prompt = task?.prompt ?? variables.list().find(([, cell]) => cell.value === value)?.[1].prompt ?? "";
    return ["function", id, Function.prototype.toString.call(value), prompt];
  }

  function unpack(tag: string, [id, about]: unknown[]): unknown {
    if (tag === "yours") return exported.get(id as number)?.callable;
    const known = imported.get(id as number)?.deref();
    if (known) return known;
    const isFunction = tag === "function";
    const made = isFunction
      ? (...args: unknown[]): unknown => ask("call", id, args)
      : standIn(id as number, JSON.parse(about as string) as Outline);
    if (isFunction) signatures.set(made, about as string);
    imported.set(id as number, new WeakRef(made));
    importIds.set(made, id as number);
    unused.register(made, id as number);
    return made;
  }

  const { encode, decode } = makeCodec({ pack, unpack });

  function failure(error: unknown): Answer {
    if (error === FINISHED) return ["value", undefined];
    if (error instanceof Error) return ["error", `${error.name}: ${error.message}`, String(error.stack)];
    return ["error", `Thrown: ${render(error, 400)}`];
  }

  /** `done`, `help` and `dir` are the host's functions, with the part that only this side can do. */
  function adapt(name: string, given: unknown, scope: () => Scope): unknown {
    if (name === "done") {
      return (value: unknown): never => {
        (given as Callable)(value);
        throw FINISHED;
      };
    }
    if (name !== "help" && name !== "dir") return given;
    return (subject?: unknown): unknown => {
      if (subject === undefined || typeof subject === "string") return (given as Callable)(subject);
      const own = Object.entries(Object.getOwnPropertyDescriptors(scope()));
      const found = own.find(([, { value }]) => value === subject);
      return found ? (given as Callable)(found[0]) : print(subject);
    };
  }

  const enter = (task: number): Scope => {
    variables.current = tasks.get(task)?.scope;
    return variables.current ?? variables.shared;
  };
  const operations = {
    ...makeSnapshots(variables, makeCodec, (value) => importIds.has(value)),
    open(task: number, names: string[], fetch: Callable): void {
      const scope: Scope = variables.open(names, (name) => adapt(name, fetch(name), () => scope));
      tasks.set(task, { scope, prompt: "" });
    },
    brief: (task: number, prompt: string): void => void Object.assign(tasks.get(task) ?? {}, { prompt }),
    async run(task: number, names: string[], room: number, program: Program): Promise<void> {
      const scope = enter(task);
      characters = room;
      variables.declare(scope, names, tasks.get(task)?.prompt ?? "");
      try {
        const value = await program(scope)();
        if (value !== undefined) print(value);
      } finally {
        variables.forget(scope, names, false);
      }
    },
    forget: (task: number, names: string[], all: boolean): void => variables.forget(enter(task), names, all),
    close(task: number, isKept: boolean): void {
      if (!isKept) variables.close(enter(task));
      tasks.delete(task);
    },
    names: (): string[] => variables.list().map(([name]) => name),
    preview: (task: number, name: string, room: number): string => render(enter(task)[name], room),
    source(task: number, name: string): string | undefined {
      const value = enter(task)[name];
      return typeof value === "function" && !importIds.has(value) ? String(value) : undefined;
    },
    functions(): object {
      const found = variables.list().filter(([, { value }]) => typeof value === "function" && !importIds.has(value));
      return Object.fromEntries(found.reverse().map(([name, { value }]) => [name, value]));
    },
    call(id: number, self: unknown, args: unknown[]): unknown {
      const { callable, scope } = exported.get(id) as { callable: Callable; scope: Scope | undefined };
      variables.current = scope;
      return Reflect.apply(callable, self, args);
    },
    settle(id: number, [kind, value]: Answer): void {
      const waiter = waiting.get(id);
      waiting.delete(id);
      variables.current = waiter?.scope;
      if (kind === "value") waiter?.resolve(value);
      else waiter?.reject(new Error(value as string));
    },
    release(functions: number[], calls: number[]): void {
      for (const id of functions) exported.delete(id);
      for (const id of calls) waiting.delete(id);
    },
  };

  return (text, program) => {
    variables.current = undefined;
    try {
      const [name, ticket, args] = decode(text) as [keyof typeof operations, number, unknown[]];
      const value = (operations[name] as Callable)(...args, program);
      if (!(value instanceof Promise)) return encode(["value", value]);
      value
        .then((result) => ask("answer", ticket, ["value", result]))
        .catch((error: unknown) => ask("answer", ticket, failure(error)));
      return encode(["wait", ticket]);
    } catch (error) {
      return encode(failure(error));
    }
  };
}
