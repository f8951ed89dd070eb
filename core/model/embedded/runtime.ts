import { availableParallelism } from "node:os";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { Queue } from "../../../helpers/queue.js";
import type { ModelIO } from "../model.js";
import { findDefaultModel } from "./default-model.js";
import type { Engine, Llama, LlamaModel, Sequence } from "./engine-types.js";
import { failAs } from "./failure.js";
import { chooseBuild, ensureEngine, VERSION } from "./install.js";
import { PromptStore } from "./prompt-store.js";
import { findModel } from "./source.js";

/** A model in memory. Every agent in the process that names it shares it, and takes turns through `requests`. */
interface Loaded {
  engine: Engine;
  llama: Llama;
  model: LlamaModel;
  requests: Queue;
  prompts: PromptStore;
  sequences: Map<number, Sequence>;
}

export interface Runtime extends Omit<Loaded, "sequences"> {
  /** As the user named the model, or the id of the default. */
  name: string;
  sequence: Sequence;
  window: number;
}

/** Each holds a hybrid model's whole recurrent state, which runs to tens of megabytes. */
const MAX_CHECKPOINTS = 4;

const loading = new Queue();
const models = new Map<string, Loaded>();
/** The native library can be started only once in a process. */
let started: { engine: Engine; llama: Llama } | undefined;

/** Installs, downloads and loads whatever is not yet at hand. */
export function openRuntime(options: { model?: string; window: number; home: string }, io: ModelIO): Promise<Runtime> {
  return loading.run(io.signal, async () => {
    const source = await (options.model
      ? findModel(options.model, options.home, io)
      : findDefaultModel(options.home, io));
    started ??= await startEngine(options.home, io);
    const { name, path } = await source.fetch();
    const failed = failAs(`The model ${path} could not be loaded`, io.signal);

    let loaded = models.get(path);
    if (!loaded) {
      io.emit({ type: "progress", label: `Loading ${basename(path)}` });
      const gpuLayers = { fitContext: { contextSize: options.window } };
      const model = await started.llama.loadModel({ modelPath: path, loadSignal: io.signal, gpuLayers }).catch(failed);
      const prompts = new PromptStore(join(options.home, "engine", "prompts"), path, VERSION);
      loaded = { ...started, model, prompts, requests: new Queue(), sequences: new Map() };
      models.set(path, loaded);
    }
    const window = Math.min(options.window, loaded.model.trainContextSize);
    const sequence = loaded.sequences.get(window) ?? (await createSequence(loaded, window).catch(failed));
    loaded.sequences.set(window, sequence);
    return { ...loaded, name, sequence, window };
  });
}

async function startEngine(home: string, io: ModelIO): Promise<{ engine: Engine; llama: Llama }> {
  const build = chooseBuild();
  const entry = await ensureEngine(home, build, io);
  const engine: Engine = await import(pathToFileURL(entry).href);
  const llama = await engine
    .getLlama({
      gpu: build.gpu ? "auto" : false,
      build: "never",
      skipDownload: true,
      progressLogs: false,
      logLevel: "disabled",
      logger: () => {},
    })
    .catch(failAs("The embedded engine could not start on this machine", io.signal, ""));
  return { engine, llama };
}

async function createSequence({ llama, model }: Loaded, window: number): Promise<Sequence> {
  // The engine's default is at least four threads, and threads without a core each slow it badly.
  const threads = Math.max(1, Math.min(llama.cpuMathCores, availableParallelism()));
  // On a processor, flash attention writes more slowly.
  const context = await model.createContext({
    contextSize: window,
    threads,
    flashAttention: llama.gpu ? "auto" : false,
  });
  return context.getSequence({ checkpoints: { max: MAX_CHECKPOINTS } });
}
