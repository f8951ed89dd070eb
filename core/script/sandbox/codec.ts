export type Packed = [tag: string, ...body: unknown[]];

/** How one side treats what cannot be copied. */
export interface Foreign {
  /** Sees every object first, and throws to refuse it. */
  guard?(value: object): void;
  /** Stands for a function or an instance, in plain JSON. An instance that gets nothing is copied as its fields. */
  pack(value: object, holder?: object): Packed | undefined;
  unpack(tag: string, body: unknown[]): unknown;
}

export interface Codec {
  encode(value: unknown): string;
  decode(text: string): unknown;
}

/**
 * Values as JSON: a table of shallow bodies, the tags of those that are more than they look, and the links between
 * them (parent, key, child, and how many items and children follow on in step).
 * Being flat, it keeps cycles and shared parts, needs no recursion, and leaves plain rows to the native parser.
 *
 * The sandbox runs this function's own text, so it must use nothing from outside itself.
 */
export function createCodec(foreign: Foreign): Codec {
  type Body = Record<string | number, unknown>;
  const { getPrototypeOf, keys, values: valuesOf, hasOwn, prototype: plain } = Object;
  const { isArray } = Array;
  const { parse, stringify } = JSON;
  const views = new Map<string, { from(items: never): unknown }>(
    [
      ...[Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array],
      ...[Float32Array, Float64Array, BigInt64Array, BigUint64Array],
    ].map((type) => [type.name, type]),
  );

  function special(value: object, holder?: object): [tag: string, body: unknown[]] | undefined {
    const tag = Object.prototype.toString.call(value).slice(8, -1);
    if (tag === "Date") return [tag, [(value as Date).getTime()]];
    if (tag === "Map") return [tag, [...(value as Map<unknown, unknown>)].flat()];
    if (tag === "Set" || views.has(tag)) return [tag, [...(value as Set<unknown>)]];
    if (tag === "ArrayBuffer") return [tag, [...new Uint8Array(value as ArrayBuffer)]];
    if (tag === "RegExp") return [tag, [(value as RegExp).source, (value as RegExp).flags]];
    if (tag === "Error") return [tag, [String((value as Error).name), String((value as Error).message)]];
    if (tag === "Promise") throw new TypeError("A Promise cannot be passed on. Await it first.");
    const packed = foreign.pack(value, holder);
    if (packed) return [packed[0], packed.slice(1)];
    if (tag !== "Object") throw new TypeError(`A ${tag} cannot be passed on. Turn it into an array or plain data.`);
    return undefined;
  }

  function encode(root: unknown): string {
    const bodies: unknown[] = [[root]];
    const tags: (number | string)[] = [];
    const links: (number | string)[] = [];
    const seen = new Map<unknown, number>();
    const add = (value: unknown, holder?: object): number => {
      // The common case, with the fewest instructions: the sandbox's interpreter pays for each.
      if (typeof value === "object" && getPrototypeOf(value) === plain && !seen.has(value)) {
        foreign.guard?.(value as object);
        seen.set(value, bodies.length);
        return bodies.push(value) - 1;
      }
      const type = typeof value;
      const known = type === "function" ? undefined : seen.get(value);
      if (known !== undefined) return known;
      if (type === "symbol") throw new TypeError("A symbol cannot be passed on. Use a string.");
      let found: [string, unknown[]] | undefined;
      if (type === "object" || type === "function") {
        foreign.guard?.(value as object);
        const parent = getPrototypeOf(value);
        const isPlain = type === "object" && (parent === null || getPrototypeOf(parent) === null);
        if (!isPlain && !isArray(value)) found = special(value as object, holder);
      } else found = [type, [value === 0 ? "-0" : String(value)]];
      const id = bodies.push(found ? found[1] : value) - 1;
      if (found) tags.push(id, found[0]);
      seen.set(value, id);
      return id;
    };
    for (let id = 0; id < bodies.length; id++) {
      const body = bodies[id] as Body;
      const isList = isArray(body);
      const items = isList ? (body as unknown[]) : valuesOf(body);
      const { length } = items;
      let names: string[] | undefined;
      let copy: Body | undefined;
      // An inherited toJSON would speak for the body.
      if (body.toJSON !== undefined) copy = (isList ? [...items] : { ...body }) as Body;
      let following: number | undefined;
      let last = -1;
      for (let index = 0; index < length; index++) {
        const item = items[index];
        if (typeof item === "string" || typeof item === "boolean" || item === null) continue;
        if (typeof item === "number" && item - item === 0 && (item !== 0 || 1 / item > 0)) continue;
        copy ??= (isList ? [...items] : { ...body }) as Body;
        if (!isList) names ??= keys(body);
        const key = names ? (names[index] as string) : index;
        const child = add(item, names && body);
        copy[key] = 0;
        if (isList && child - index === following && last === index - 1) (links[links.length - 1] as number)++;
        else links.push(id, key, child, 1);
        following = child - index;
        last = index;
      }
      if (copy) bodies[id] = copy;
    }
    return stringify([bodies, tags, links]);
  }

  function build(tag: string, body: unknown[]): unknown {
    if (tag === "undefined") return undefined;
    if (tag === "number") return Number(body[0]);
    if (tag === "bigint") return BigInt(body[0] as string);
    if (tag === "Map") return new Map();
    if (tag === "Set") return new Set();
    if (tag === "Date") return new Date(body[0] as number);
    if (tag === "RegExp") return new RegExp(String(body[0]), String(body[1]));
    if (tag === "Error") return Object.defineProperty(new Error(String(body[1])), "name", { value: String(body[0]) });
    if (tag === "ArrayBuffer") return Uint8Array.from(body as number[]).buffer;
    return views.has(tag) ? views.get(tag)?.from(body as never) : foreign.unpack(tag, body);
  }

  /** The text may be forged, so a link can only fill a slot that the text itself made, with a value that it made. */
  function decode(text: string): unknown {
    const [bodies, tags, links] = parse(text) as [Body[], (number | string)[], (number | string)[]];
    const malformed = (): never => {
      throw new TypeError("A value arrived malformed. Leave the built-in prototypes as they are.");
    };
    if (!isArray(bodies) || !isArray(tags) || !isArray(links)) malformed();
    const count = bodies.length;
    const at = (id: unknown): number => (typeof id === "number" && id >>> 0 === id && id < count ? id : malformed());
    const values: unknown[] = bodies.slice();
    const link = (only?: Set<number>): void => {
      for (let index = 0; index < links.length; index += 4) {
        const body = bodies[at(links[index])] as Body;
        const key = links[index + 1] as number;
        const child = at(links[index + 2]);
        const run = at(links[index + 3]);
        const isList = isArray(body);
        if (typeof key !== (isList ? "number" : "string") || !hasOwn(body, key) || child + run > count) malformed();
        if (isList && key + run > body.length) malformed();
        if (!isList && (!only || only.has(child))) body[key] = values[child];
        for (let offset = 0; isList && offset < run; offset++) {
          if (!only || only.has(child + offset)) body[key + offset] = values[child + offset];
        }
      }
    };
    const each = (act: (id: number, tag: string, body: unknown[]) => void): void => {
      for (let index = 0; index < tags.length; index += 2) {
        const id = at(tags[index]);
        const body = bodies[id];
        act(id, String(tags[index + 1]), isArray(body) ? body : malformed());
      }
    };
    // Dates and typed arrays are made of primitives, and collections of anything, so they are built in that order.
    const primitives = new Set<number>();
    each((id, tag, body) => {
      if (tag !== "undefined" && tag !== "number" && tag !== "bigint") return;
      values[id] = build(tag, body);
      primitives.add(id);
    });
    if (primitives.size > 0) link(primitives);
    each((id, tag, body) => {
      if (!primitives.has(id)) values[id] = build(tag, body);
    });
    link();
    each((id, tag, body) => {
      if (tag === "Set") for (const item of body) (values[id] as Set<unknown>).add(item);
      for (let index = 0; tag === "Map" && index < body.length; index += 2) {
        (values[id] as Map<unknown, unknown>).set(body[index], body[index + 1]);
      }
    });
    return bodies[0]?.[0];
  }

  return { encode, decode };
}
