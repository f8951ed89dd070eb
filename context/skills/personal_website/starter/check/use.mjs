// Finds what goes wrong when a page is used.
import { elementsIn, parse, textOf } from "./html.mjs";
import { labelOf, Visit } from "./visit.mjs";

/** The first thing that goes wrong. `examples` say what to type, and what the page then shows. */
export function problemInUse(html, readScript, examples) {
  let visit;
  const start = () => (visit = new Visit(html, readScript)).load();
  try {
    if (!start().hasScript) return examples.length > 0 ? "the page has no script" : undefined;
    for (const { types, gives } of examples) {
      const shown = start().use(types, { presses: 1 });
      const wanted = ` ${words(gives).join(" ")} `;
      // A quantity may stand in a sentence. Any other answer is all that a page's one output holds, but for a label.
      const isQuantity = words(gives).every((word, index) => /\d$/.test(word) === (index === 0));
      const [output, other] = elementsIn(visit.root).filter(({ name }) => name === "output");
      const isAlone = isQuantity || !output || other || ` : ${words(textOf(output)).join(" ")} `.endsWith(` :${wanted}`);
      if (!isAlone || !shown.some((text) => ` ${words(text).join(" ")} `.includes(wanted)))
        return `typing ${types.join(", ")} must show ${gives}, but the page then shows "${shown.at(-1).trim().slice(-80)}"`;
    }
    const idle = start().idleButton();
    if (idle) return `the button "${idle}" has no handler`;
    const [first, second] = [0, 1].map((round) => start().use(visit.fillings(round)));
    if (visit.browser.hasReloaded) return "sending the form reloads the page, since its handler does not call preventDefault()";
    const slip = /\b(undefined|NaN)\b|\[object \w+\]/.exec(first.slice(1).join(" "))?.[0];
    if (slip && !textOf(parse(html).root).includes(slip)) return `the page shows ${slip} when it is used`;
    if (visit.buttons().length + visit.fields().length > 0 && !visit.hasChanged && first.join() === second.join())
      return "nothing on the page changes when its controls are used";
    const idleControl = visit.buttons().length === 0 && visit.controls().find((_, index) => !start().respondsTo(index));
    if (idleControl) return `nothing happens when ${idleControl.attributes.id ?? `the ${idleControl.name}`} is changed`;
    const useless = visit.isOfClass && uselessForm(start);
    if (useless) return `the button "${useless}" changes nothing, though 1 was added first and then typed for it`;
  } catch (error) {
    if (!visit.browser.isLacking) {
      const cause = /\bnull\b/.test(error?.message) && visit.browser.notFound;
      return `the script fails${visit.doing}: ${cause ? `the page has no element ${cause}` : (error?.message ?? error)}`;
    }
  }
}

/** The label of a form that has no effect, whichever of those before it is sent first. */
function uselessForm(start) {
  const textAfter = (indexes) => {
    const visit = start();
    for (const index of indexes) visit.send(index, "1");
    return textOf(visit.root);
  };
  const forms = start().forms();
  const useless = forms.find((_, index) => {
    const between = [...forms.keys()].slice(1, index);
    return index > 0 && [[], ...between.map((other) => [other])].every((first) => textAfter(first) === textAfter([...first, index]));
  });
  return useless && labelOf(elementsIn(useless).find(({ name }) => name === "button"));
}

/** Its words, marks and numbers, so that spacing does not count and 4.50 is 4.5. */
export function words(text) {
  const found = text.toLowerCase().match(/(?<![\w.])-?\d+(?:,\d{3})*(?:\.\d+)?|\p{L}+|\d+|\S/gu) ?? [];
  return found.map((word) => word.replace(/(?<=\d),/g, "").replace(/(?<=\d)\.0+$|(\.\d*[1-9])0+$/, "$1"));
}
