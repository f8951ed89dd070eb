import type { createCodec, Foreign } from "./codec.js";
import type { Variables } from "./variables.js";

interface SavedFunction {
  name: string;
  source: string;
  prompt: string;
}

export interface Snapshots {
  /** `captures` names, by a function's source, a local variable that it closes over. */
  save(captures: Map<string, string>): { functions: SavedFunction[]; values: string; refused: [string, string][] };
  /** Returns the source of every function that it made. */
  restore(functions: SavedFunction[], values: string): string[];
}

/** The sandbox runs this function's own text, so it must use nothing from outside itself. */
export function createSnapshots(
  variables: Variables,
  makeCodec: typeof createCodec,
  isHosts: (value: object) => boolean,
): Snapshots {
  const { shared } = variables;
  const sourceOf = (value: object, captures: Map<string, string>): string => {
    if (isHosts(value)) throw new Error("it holds a function or object of the host");
    if (typeof value !== "function") throw new Error(`it holds an instance of ${value.constructor?.name || "a class"}`);
    const source = Function.prototype.toString.call(value);
    if (/\[native code\]\s*\}$/.test(source)) throw new Error("it holds a built-in or bound function");
    if (captures.has(source)) throw new Error(`it holds a function that closes over "${captures.get(source)}"`);
    if (Object.keys(value).length > 0) throw new Error("it holds a function with properties of its own");
    return source;
  };
  const evaluate = (source: string): unknown => {
    const compile = (text: string): ((scope: object) => unknown) =>
      new Function("$scope", `with ($scope) return (() => { "use strict"; return ${text}; })()`) as never;
    let make: (scope: object) => unknown;
    try {
      make = compile(`(${source}\n)`);
    } catch {
      make = compile(`Object.values({${source}\n})[0]`);
    }
    return make(shared);
  };

  return {
    save(captures) {
      const pack: Foreign["pack"] = (value) => ["source", sourceOf(value, captures)];
      const { encode } = makeCodec({ pack, unpack: () => undefined });
      const functions: SavedFunction[] = [];
      const values: [string, unknown][] = [];
      const refused = variables.strays().map((name): [string, string] => [name, "it is a property of globalThis"]);
      for (const type of [Object, Array, String, Number, Date, Map, Set, Function, RegExp, Promise]) {
        for (const key of Object.keys(type.prototype))
          refused.push([`${type.name}.prototype.${key}`, "it changes a built-in"]);
      }
      for (const [name, { value, prompt }] of variables.list().reverse()) {
        try {
          if (typeof value === "function") functions.push({ name, source: sourceOf(value, captures), prompt });
          else if (encode(value)) values.push([name, value]);
        } catch (error) {
          refused.push([name, (error as Error).message]);
        }
      }
      return { functions, values: encode(values), refused };
    },
    restore(functions, values) {
      const sources = functions.map(({ source }) => source);
      const define = (name: string, value: unknown, prompt = ""): void => {
        variables.declare(shared, [name], prompt);
        shared[name] = value;
      };
      // A class needs its base to exist, so what fails is tried again once more has been defined.
      let failure: unknown;
      const defineAll = (waiting: SavedFunction[]): SavedFunction[] => {
        const left = waiting.filter(({ name, source, prompt }) => {
          try {
            define(name, evaluate(source), prompt);
            return false;
          } catch (error) {
            failure = new Error(`${name} cannot be restored: ${(error as Error).message}`);
            return true;
          }
        });
        return left.length > 0 && left.length < waiting.length ? defineAll(left) : left;
      };
      const waiting = defineAll(functions);
      const unpack: Foreign["unpack"] = (_, [source]) => {
        sources.push(String(source));
        return evaluate(String(source));
      };
      const { decode } = makeCodec({ pack: () => undefined, unpack });
      for (const [name, value] of decode(values) as [string, unknown][]) define(name, value);
      if (defineAll(waiting).length > 0) throw failure;
      return sources;
    },
  };
}
