/** Models that are sold as 14B have up to 14.8 billion. */
const MOST_SMALL_PARAMETERS = 15e9;
const MOST_TINY_PARAMETERS = 3.5e9;

/** Goes by the count of parameters, or else by a size in the name, such as `32b` or `8x7B`. */
export function sizeOf(name: string, parameters?: number): Record<"is_large" | "is_small" | "is_tiny", boolean> {
  const [, experts = 1, billions = 0] = /(?<![a-z\d.])(?:(\d+)x)?(\d+(?:\.\d+)?)b(?![a-z])/i.exec(name) ?? [];
  const count = parameters ?? Number(experts) * Number(billions) * 1e9;
  const isAtMost = (most: number): boolean => count > 0 && count <= most;
  return {
    is_large: count > MOST_SMALL_PARAMETERS,
    is_small: isAtMost(MOST_SMALL_PARAMETERS),
    is_tiny: isAtMost(MOST_TINY_PARAMETERS),
  };
}
