export interface Cell {
  value: unknown;
  isSet: boolean;
  /** The task that declared it. */
  prompt: string;
  /** When it was last assigned. */
  touched: number;
}

export type Scope = Record<string, unknown>;

export interface Variables {
  /** What a function sees once its own task is over. */
  shared: Scope;
  /** The scope of the code that is running. */
  current: Scope | undefined;
  /** The latest first. */
  list(): [name: string, cell: Cell][];
  /** Names that code put on `globalThis`. */
  strays(): string[];
  open(given: string[], fetch: (name: string) => unknown): Scope;
  declare(scope: Scope, names: string[], prompt: string): void;
  /** Forgets those of the names that never got a value, or all of them. */
  forget(scope: Scope, names: string[], all: boolean): void;
  close(scope: Scope): void;
}

/**
 * The top-level variables of a sandbox. Each task has a scope, in which declaring a name makes a new cell, so that
 * overlapping tasks and functions already returned keep their own. A closed scope falls through to the latest cells.
 *
 * The sandbox runs this function's own text, so it must use nothing from outside itself.
 */
export function createVariables(): Variables {
  const shared: Scope = Object.create(null);
  const cells = new Map<string, Cell>();
  const owned = new WeakMap<Scope, Map<string, Cell>>();
  const builtIn = new Set(Object.keys(globalThis));
  let clock = 0;

  const missing = (name: string): never => {
    throw new ReferenceError(`'${name}' is not defined`);
  };
  const bind = (scope: Scope, name: string, cell: Cell): void => {
    const get = (): unknown => (cell.isSet ? cell.value : missing(name));
    const set = (value: unknown): void => {
      cell.value = value;
      cell.isSet = true;
      cell.touched = ++clock;
    };
    Object.defineProperty(scope, name, { get, set, configurable: true });
  };

  const variables: Variables = {
    shared,
    current: undefined,
    list: () => [...cells].filter(([, cell]) => cell.isSet).sort(([, a], [, b]) => b.touched - a.touched),
    strays: () => Object.keys(globalThis).filter((name) => !builtIn.has(name)),
    open(given, fetch) {
      const scope: Scope = Object.create(shared);
      owned.set(scope, new Map());
      for (const [name, cell] of cells) bind(scope, name, cell);
      for (const name of given) {
        const set = (value: unknown): void => void Object.defineProperty(scope, name, { value, writable: true });
        const get = (): unknown => {
          set(fetch(name));
          return scope[name];
        };
        const isShadowed = cells.has(name) && ["dir", "help", "log"].includes(name);
        if (!isShadowed) Object.defineProperty(scope, name, { get, set, configurable: true });
        // A helper from an earlier task gets what the task that calls it was given.
        const inherit = (): unknown => {
          const { current } = variables;
          return current && Object.hasOwn(current, name) ? current[name] : missing(name);
        };
        if (!(name in globalThis)) Object.defineProperty(globalThis, name, { get: inherit, configurable: true });
      }
      return scope;
    },
    declare(scope, names, prompt) {
      for (const name of names) {
        const cell = owned.get(scope)?.get(name) ?? {
          ...(cells.get(name) ?? { value: undefined, isSet: false, touched: 0 }),
          prompt,
        };
        owned.get(scope)?.set(name, cell);
        cells.set(name, cell);
        bind(scope, name, cell);
        bind(shared, name, cell);
      }
    },
    forget(scope, names, all) {
      for (const name of names) {
        const cell = owned.get(scope)?.get(name);
        if (!cell || (cell.isSet && !all)) continue;
        [cell.value, cell.isSet] = [undefined, false];
        owned.get(scope)?.delete(name);
        delete scope[name];
        if (cells.get(name) === cell && cells.delete(name)) delete shared[name];
      }
    },
    close(scope) {
      for (const name of Object.getOwnPropertyNames(scope)) delete scope[name];
      owned.delete(scope);
    },
  };
  return variables;
}
