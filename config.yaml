# Briefsmith's settings. Each line shows its default, or an example where there is none; remove the # to change it.
# Flags win over the environment, which wins over this file. Relative paths start from this file's folder.

# embedded, llama.cpp, ollama, lmstudio, vllm, localai, openai or huggingface. Unset, base_url's server is recognised.
# provider: embedded
# An OpenAI-compatible server, with or without /v1. With neither this nor a provider, the model runs embedded.
# base_url: http://127.0.0.1:8080/v1
# A name on the server. Embedded: a .gguf file or a Hugging Face id.
# model: bartowski/Qwen_Qwen3.5-4B-GGUF:Q4_K_M
# The environment variable that holds the server's key.
# api_key_env: LLM_API_KEY
# Tokens. Unset, the server is asked; embedded, it is 8192.
# context_window: 8192
# Unset, the model card's for a known family, and otherwise 0.2.
# temperature: 0.2
# auto lets a reasoning model think once an attempt has failed. on lets it think always, and off never.
# thinking: auto
# native, text (for models with no tool calling), or auto, which asks the server.
# tool_format: auto
# Seconds that the server may stay silent.
# request_timeout_s: 1800

# Model replies that one task may take.
# max_steps: 40
# Messages that a compaction keeps word for word.
# keep_last_messages: 4
# Skills for every task, beside coder.
# skills: []
# The rules in force. Unset, all of them.
# nogo: [no_svg]
# Folders laid over the built-in context/.
# context_dirs: []

# auto, direct, plan, review, selftest or delegate.
# strategy: auto
# The most drafts that auto asks for. It stops sooner once they do no better.
# max_drafts: 20
# The most subtasks in a plan.
# max_subtasks: 8
# The share of the window in which a subtask sees the whole brief.
# plan_task_share: 0.15
# Its share for the summaries of the subtasks that it needs.
# plan_summaries_share: 0.1
# Its share for its files.
# plan_files_share: 0.25
# How often a reviewer may send findings back.
# review_rounds: 2
# How many levels of child agents there may be.
# max_depth: 2

# The command that proves a task done, or false for none. Unset, the project's tests, else a skill's check.
# check: npm test
# Seconds that a check may take.
# check_timeout_s: 600

# off runs the model's commands unconfined, without asking.
# sandbox: on
# registries lets commands download packages from your registries, and nothing else. true gives them the network.
# network: false
# Seconds that a command may take.
# shell_timeout_s: 60
# Memory for one command and all that it starts. Unset, half of the machine's. false lifts this or the next two limits.
# memory_limit_mb: 8192
# Processes and threads for one command.
# process_limit: 4096
# Disk space for the commands' private home and /tmp.
# disk_limit_mb: 16384
# Globs of paths that the model cannot change.
# protect: []
# More globs of files that the model cannot read. "!.env" makes an exception to the built-in ones.
# secret_files: []
# Folders that commands may read, beside the workspace, the system and the toolchains.
# readable_paths: []

# MCP servers, each with a command (and args, env, cwd) or a url (and headers). They run outside the sandbox.
# mcp_servers: {}
# The servers, or server/tool pairs, that may be called without asking.
# mcp_allow: []
# Seconds that an MCP server may take to start, or to answer.
# mcp_timeout_s: 60

# A folder to work in. Unset, each build gets a new one.
# workspace: ../my-project
# Where new projects go.
# projects_dir: generated_projects
# Where the logs go.
# log_dir: logs
