import type { ScriptFunction, ScriptLimits } from "../types.js";
import type { Packed } from "./codec.js";
import { signatureIn, signatures } from "./host-objects.js";

type Invoke = (id: number, self: unknown, args: unknown[], limits: ScriptLimits) => unknown;

/** The functions of one sandbox that the host holds. Each keeps that sandbox alive. */
export class GuestFunctions {
  private readonly held = new Map<number, WeakRef<ScriptFunction>>();
  private readonly ids = new WeakMap<object, number>();
  private readonly collected: number[] = [];
  private readonly registry = new FinalizationRegistry<number>((id) => this.collected.push(id));

  constructor(private readonly invoke: Invoke) {}

  pack(value: object): Packed | undefined {
    return this.ids.has(value) ? ["yours", this.ids.get(value)] : undefined;
  }

  unpack([number, source, prompt]: unknown[], limits: ScriptLimits): ScriptFunction {
    const id = Number(number);
    const known = this.held.get(id)?.deref();
    if (known) return known;
    const { invoke } = this;
    // The object that it is called on enters the sandbox only if the function asks for it.
    const usesThis = /\bthis\b/.test(String(source));
    const callable = Object.assign(
      function (this: unknown, ...args: unknown[]): unknown {
        return invoke(id, usesThis && this !== globalThis ? this : undefined, args, limits);
      },
      { source: String(source), prompt: String(prompt) },
    );
    signatures.set(callable, signatureIn(callable.source));
    this.held.set(id, new WeakRef(callable));
    this.ids.set(callable, id);
    this.registry.register(callable, id);
    return callable;
  }

  /** Those that the host has let go of since it last asked. */
  released(): number[] {
    return this.collected.splice(0).filter((id) => !this.held.get(id)?.deref() && this.held.delete(id));
  }
}
