import { servePool } from "./pool.js";

// Keeps a model's replies, and gives them again: serve-pool FILE MODEL_URL PORT

const [file = "pool.jsonl", modelUrl = "http://127.0.0.1:8080", port = "8081"] = process.argv.slice(2);
await servePool(file, modelUrl, Number(port));
console.log(`http://127.0.0.1:${port}`);
