import { LLMConfig } from "../../core/config.js";
import { createModel } from "../../core/model/create.js";
import type { Model, ModelIO } from "../../core/model/model.js";

// Times a real model's tokens: engine MODEL.gguf|URL...
// Give each server the same file and cores as the embedded engine, and an empty home folder.

const CODE = `def summarise(orders, since):
    totals = {}
    for order in orders:
        if order["date"] < since or order["status"] == "cancelled":
            continue
        customer = order["customer"].strip().lower()
        amount = sum(line["price"] * line["count"] for line in order["lines"])
        totals[customer] = totals.get(customer, 0) + amount
    ranked = sorted(totals.items(), key=lambda pair: pair[1], reverse=True)
    return [f"{name}: {total:.2f}" for name, total in ranked]`;
const TASKS = {
  "an edit": {
    content: `\`\`\`python\n${CODE}\n\`\`\`\nAlso skip orders whose status is "draft". Give the whole function.`,
    begin: "```python\ndef summarise(orders, since):\n    totals",
  },
  "new code": {
    content: "Write a Python class for a bank account, with deposits, withdrawals and a history. No comments.",
    begin: "```python",
  },
};
type Task = (typeof TASKS)[keyof typeof TASKS];
const MOST_TOKENS = 110;

/** Tokens a second. */
async function speedsOf(model: Model, { content, begin }: Task): Promise<{ reading: number; writing: number }> {
  let firstAt: number | undefined;
  const count: ModelIO["count"] = ({ completion_tokens }) => {
    if (completion_tokens > 0) firstAt ??= performance.now();
  };
  const request = { tools: [], mustCall: false, maxTokens: MOST_TOKENS, thinkingTokens: 0, temperature: 0 };
  const body = model.encode({ ...request, messages: [{ role: "user", content }], begin });
  const started = performance.now();
  const { usage } = await model.send(body, { ...QUIET, count });
  const { prompt_tokens = 0, cached_tokens = 0, completion_tokens = 0 } = usage ?? {};
  return {
    reading: ((prompt_tokens - cached_tokens) * 1000) / ((firstAt ?? started) - started),
    writing: ((completion_tokens - 1) * 1000) / (performance.now() - (firstAt ?? started)),
  };
}

const QUIET: ModelIO = { signal: new AbortController().signal, emit: () => {} };
for (const where of process.argv.slice(2)) {
  const place = where.endsWith(".gguf") ? { model: where } : { base_url: where };
  const model = await createModel(LLMConfig.load({ ...place, context_window: 4096 }));
  await model.open(QUIET);
  for (const [name, task] of Object.entries(TASKS)) {
    const { reading, writing } = await speedsOf(model, task);
    console.log(`${where}, ${name}: reads ${reading.toFixed(1)} and writes ${writing.toFixed(1)} tokens a second`);
  }
}
process.exit();
