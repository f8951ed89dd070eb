// Uses a page as a visitor would: loads it, fills in its fields and presses its buttons.
import { Browser, valueOf } from "./browser.mjs";
import { ancestorsOf, elementsIn, parse, textOf } from "./html.mjs";

const SECONDS_WATCHED = 3;
/** Two fillings for each type of field. */
const FILLINGS = { date: ["2024-03-05", "1990-11-20"], time: ["09:30", "17:45"], color: ["#336699", "#cc2200"], email: ["a@example.com", "b@example.com"] };
const NOT_TYPED = /^(button|submit|reset|checkbox|radio|hidden|file|image)$/;

export class Visit {
  doing = "";
  hasChanged = false;

  constructor(html, readScript) {
    this.root = parse(html).root;
    this.isOfClass = html.includes("showClass(");
    this.browser = new Browser(this.root);
    const scripts = elementsIn(this.root).filter(({ name, attributes }) => name === "script" && !attributes.type?.includes("json"));
    this.scripts = scripts.map(({ code, attributes: { src } }) => (src ? readScript(src) : code));
    this.hasScript = scripts.length > 0 || elementsIn(this.root).some(({ attributes }) => attributes.onclick ?? attributes.oninput);
    this.browser.isLacking = scripts.some(({ attributes }) => attributes.type === "module");
  }

  load() {
    for (const code of this.scripts) this.browser.run(code);
    for (const type of ["DOMContentLoaded", "load"]) this.browser.fire(this.root, type);
    // A list gets two entries, so that its other forms find one that is called 1, or is number 1.
    if (this.isOfClass && this.forms().length > 1) for (const value of ["1", "2"]) this.send(0, value);
    return this;
  }

  fields() {
    return elementsIn(this.root).filter(
      ({ name, attributes }) => /^(input|textarea)$/.test(name) && !NOT_TYPED.test(attributes.type) && !("readonly" in attributes || "disabled" in attributes),
    );
  }

  buttons() {
    return elementsIn(this.root).filter(({ name, attributes }) => name === "button" || (name === "input" && /^(button|submit)$/.test(attributes.type)));
  }

  controls() {
    return [...this.fields(), ...elementsIn(this.root).filter(({ name, attributes }) => name === "select" || attributes.type === "checkbox")];
  }

  /** Whether the page changes when one control is set again, after all have been set. */
  respondsTo(index) {
    const set = (control, round) => {
      const { attributes } = control;
      const options = elementsIn(control).filter(({ name }) => name === "option").map(valueOf);
      if (attributes.type !== "checkbox") attributes.value = control.typed = options.at(-1 - round) ?? FILLINGS[attributes.type]?.[round] ?? ["3", "24"][round];
      else if (round === 0) attributes.checked = "";
      else delete attributes.checked;
      const before = this.state();
      for (const type of ["input", "keyup", "change", "click"]) this.browser.fire(control, type);
      this.browser.wait(SECONDS_WATCHED * 1000);
      return this.state() !== before;
    };
    this.doing = " when a control is changed";
    const controls = this.controls();
    const responses = controls.map((control) => set(control, 0));
    return set(controls[index], 1) || (responses[index] && controls.length === 1);
  }

  /** Those that have fields. */
  forms() {
    return [...new Set(this.fields().map(formOf))].filter(Boolean);
  }

  send(index, value) {
    const form = this.forms()[index];
    this.doing = ` when ${value} is typed and sent`;
    for (const field of this.fields().filter((each) => formOf(each) === form)) field.attributes.value = value;
    this.browser.fire(form, "submit");
  }

  fillings(round) {
    if (this.isOfClass && this.forms().length > 1) return this.fields().map(() => "1");
    return this.fields().map(({ attributes: { type, placeholder } }, index) => {
      const sample = type || round > 0 ? undefined : placeholder;
      return sample || (FILLINGS[type]?.[round] ?? String(Math.abs(48 - index * 7 + round * 22) + 1));
    });
  }

  idleButton() {
    const isHandled = (element) => [element, ...ancestorsOf(element)].some((each) => this.browser.handlersOf(each, "click").length > 0);
    const idle = this.buttons().find((button) => !isHandled(button) && !formOf(button));
    return idle && labelOf(idle);
  }

  /** Gives what the page shows at first, after the typing, and after each button. */
  use(values, { presses = Infinity } = {}) {
    const shown = [this.shown()];
    const before = this.state();
    const look = () => {
      this.browser.wait(SECONDS_WATCHED * 1000);
      this.hasChanged ||= this.state() !== before;
      shown.push(this.shown());
    };
    this.doing = " when a field is filled in";
    for (const [index, field] of this.fields().slice(0, values.length).entries()) {
      field.attributes.value = field.typed = values[index];
      for (const type of ["input", "keyup", "change"]) this.browser.fire(field, type);
    }
    look();
    for (const button of this.buttons().slice(0, presses)) {
      this.doing = ` when "${labelOf(button)}" is pressed`;
      const form = !this.browser.fire(button, "click") && button.attributes.type !== "reset" && formOf(button);
      const hasHandler = form && [this.browser.handlersOf(form, "submit"), this.browser.handlersOf(button, "click")].flat().length > 0;
      if (form && !this.browser.fire(form, "submit") && hasHandler && !form.attributes.action) this.browser.hasReloaded = true;
      this.hasChanged ||= Boolean(form && form.attributes.action);
      look();
    }
    return shown;
  }

  shown() {
    const filled = elementsIn(this.root).filter(({ name, attributes, typed }) => name !== "option" && attributes.value !== typed);
    return [textOf(this.root, " "), ...filled.map(({ attributes }) => attributes.value), ...this.browser.alerts].join(" ").replace(/\s+/g, " ");
  }

  /** All that a script can change, but for what the visitor typed. */
  state() {
    const looks = elementsIn(this.root).map(({ attributes: { value, ...rest }, own }) => [rest, { ...own?.style }]);
    const isTyped = this.fields().some(({ typed }) => typed);
    return JSON.stringify([looks, textOf(this.root), this.browser.alerts, isTyped && this.fields().some(({ attributes, typed }) => attributes.value !== typed)]);
  }
}

export const labelOf = (button) => textOf(button).trim() || (button.attributes.value ?? button.attributes.title);
const formOf = (button) => button.attributes.type !== "button" && ancestorsOf(button).find(({ name }) => name === "form");
