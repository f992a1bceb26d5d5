import type { Model, ProtocolName } from "../provider/protocol.ts"
import { hostBinary } from "./binaries.ts"
import type { Host, StoredMessage } from "./host.ts"

type Row = { info: { id: string; role: "user" | "assistant"; error?: unknown }; parts: { type: string }[] }

const SDKS: Record<ProtocolName, string> = {
  anthropic: "@ai-sdk/anthropic",
  chat: "@ai-sdk/openai-compatible",
  responses: "@ai-sdk/openai",
  gemini: "@ai-sdk/google",
}

export const opencode1: Host = {
  name: "opencode-1",
  generation: 1,
  binary: hostBinary("opencode"),
  environment: {
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    OPENCODE_DISABLE_EXTERNAL_SKILLS: "1",
    OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
  },
  screenFlags: [],
  configFiles: (providerUrl, models) => ({
    "opencode.json": {
      autoupdate: false,
      share: "disabled",
      snapshot: false,
      enabled_providers: Object.keys(SDKS),
      provider: Object.fromEntries(
        Object.entries(SDKS).map(([protocol, npm]) => [
          protocol,
          {
            npm,
            options: { baseURL: `${providerUrl}/v1`, apiKey: "unused" },
            models: Object.fromEntries(models.filter((model) => model.protocol === protocol).map(modelEntry)),
          },
        ]),
      ),
    },
    // Unless its plugin package seems to be installed here, the host fetches it and waits.
    "package-lock.json": { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } },
    "node_modules/.package-lock.json": {},
  }),
  sessions: (api) => ({
    // A title of our own spares the request that would make one up.
    create: async () => (await api<{ id: string }>("POST", "/session", { title: "test" })).id,
    prompt: (session, { text, agent, model, imageUrl, variant }) =>
      api("POST", `/session/${session}/message`, {
        agent,
        variant,
        model: modelReference(model),
        parts: [
          { type: "text", text },
          ...(imageUrl ? [{ type: "file", mime: "image/png", filename: "image.png", url: imageUrl }] : []),
        ],
      }),
    abort: (session) => api("POST", `/session/${session}/abort`),
    fork: async (session, before) =>
      (await api<{ id: string }>("POST", `/session/${session}/fork`, { messageID: before })).id,
    undo: (session, from) => api("POST", `/session/${session}/revert`, { messageID: from }),
    compact: (session, model) => api("POST", `/session/${session}/summarize`, modelReference(model)),
    // A command that spends no turn has to end in an error here.
    command: (session, command, text) =>
      api("POST", `/session/${session}/command`, { command, arguments: text }).catch(() => {}),
    delete: (session) => api("DELETE", `/session/${session}`),
    messages: async (session) => (await api<Row[]>("GET", `/session/${session}/message`)).map(storedMessage),
  }),
  tools: {
    read: (filePath) => ({ tool: "read", input: { filePath } }),
    write: (filePath, content) => ({ tool: "write", input: { filePath, content } }),
    edit: (filePath, oldString, newString) => ({ tool: "edit", input: { filePath, oldString, newString } }),
    shell: (command) => ({ tool: "bash", input: { command, description: "Run a command" } }),
    todos: (todos) => ({ tool: "todowrite", input: { todos } }),
    subagent: (prompt) => ({ tool: "task", input: { subagent_type: "general", description: "Look it up", prompt } }),
  },
  planReminder: { entered: "Plan mode ACTIVE", left: "changed from plan to build" },
}

function modelEntry({ id, window, maxOutput, prices }: Model): [string, object] {
  const cost = prices && {
    input: prices.input,
    output: prices.output,
    cache_read: prices.cacheRead,
    cache_write: prices.cacheWrite,
  }
  const modalities = { input: ["text", "image"], output: ["text"] }
  return [id, { limit: { context: window, output: maxOutput }, modalities, cost, variants: { careful: {} } }]
}

function modelReference(model: Model) {
  return { providerID: model.protocol, modelID: model.id }
}

function storedMessage({ info, parts }: Row): StoredMessage {
  const kind = parts.some((part) => part.type === "compaction") ? "compaction" : info.role
  return { id: info.id, kind, error: info.error }
}
