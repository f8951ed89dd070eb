import { firstFailure } from "../check/feedback.js";
import { FRESH_TEMPERATURE } from "../model/temperatures.js";
import { labelOf, type Piece, type Target } from "./assignment.js";
import type { Attempt, Attempts } from "./attempts.js";

const REPAIR_TEMPERATURE = 0.5;
/** How much more seldom each turn comes round than the first: the second gets two drafts to its five. */
const LATER_TURN = 1.5;
/** One draft of a definition in so many sees its old code. */
const SHOWN_EVERY = 4;
/** The last drafts may think. */
export const THINKING_DRAFTS = 2;

/** How the next draft differs from those before it. */
export interface Approach {
  targets: Target[];
  base: Attempt;
  /** The faulty code that it is to correct. */
  repair?: Piece;
  hidesCode: boolean;
  /** Unset for a first draft. */
  temperature?: number;
  think: boolean;
}

/**
 * A crash or a syntax error gets a repair. A wrong value gets a fresh and hotter draft, and most are written
 * without the old code in sight, since a small model copies the bug that it is shown.
 */
export function nextApproach(turns: readonly Target[][], attempts: Attempts, draftsLeft: number): Approach {
  const last = attempts.all.at(-1);
  const think = last !== undefined && draftsLeft <= THINKING_DRAFTS;
  const repair = last && toRepair(last);
  if (last && repair)
    return { targets: [repair.target], base: last, repair, hidesCode: false, temperature: REPAIR_TEMPERATURE, think };
  const [{ targets = [], round = 0 } = {}] = turns
    .map((targets, place) => ({ targets, place, round: roundsOf(targets, attempts) }))
    .sort((a, b) => (a.round + 1) * (1 + a.place * LATER_TURN) - (b.round + 1) * (1 + b.place * LATER_TURN));
  const temperature = round > 0 ? FRESH_TEMPERATURE : undefined;
  const hidesCode = round % (targets[0]?.kind === "definition" ? SHOWN_EVERY : 2) > 0;
  return { targets, base: attempts.baseFor(targets), hidesCode, temperature, think };
}

/** How often these targets have been drafted afresh. */
function roundsOf(targets: readonly Target[], { all }: Attempts): number {
  const holds = ({ pieces }: Attempt, target: Target): boolean =>
    pieces.some((piece) => labelOf(piece.target) === labelOf(target));
  return all.filter((attempt) => !attempt.isRepair && targets.every((target) => holds(attempt, target))).length;
}

function toRepair({ pieces, check, isRepair, base }: Attempt): Piece | undefined {
  // Shown its fault, a small model mends it or copies it. A second showing seldom changes which.
  if (isRepair) return undefined;
  const faulty = pieces.find(({ fault }) => fault);
  if (faulty) return faulty.isBroken ? faulty : undefined;
  if (!check || check.passed || check.exit_code === null) return undefined;
  const failure = firstFailure(check);
  const earlier = base?.check && firstFailure(base.check);
  // Under an unknown runner, a failure may be of either kind.
  if (failure && (failure.kind !== "crash" || isAlike(failure.message, earlier?.message))) return undefined;
  const places = [...(failure?.trace ?? []).map(({ file }) => file).toReversed(), failure?.message ?? check.output];
  return places.flatMap((place) => pieces.filter(({ target }) => place.includes(target.path)))[0] ?? pieces.at(-1);
}

/** The same error, though on another line. */
function isAlike(message: string, other = ""): boolean {
  const gist = (text: string): string | undefined => text.trim().split("\n").at(-1);
  return gist(message) === gist(other);
}
