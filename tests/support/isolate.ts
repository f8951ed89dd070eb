import fc from "fast-check";

fc.configureGlobal({ seed: 2048 });
for (const name of ["LLM_BASE_URL", "LLM_MODEL", "LLM_API_KEY", "MAX_CONTEXT_TOKENS", "WORKSPACE_ROOT"])
  delete process.env[name];
