import type { Model, ProtocolName } from "../provider/protocol.ts"
import { hostBinary } from "./binaries.ts"
import type { Api, Host, Sessions, StoredMessage } from "./host.ts"

type Row = { id: string; type: string; error?: unknown }
type Info = { id: string; agent?: string; model?: { id: string } }

const PACKAGES: Record<ProtocolName, string> = {
  anthropic: "@opencode/ai/providers/anthropic",
  chat: "@opencode/ai/providers/openai-compatible",
  responses: "@opencode/ai/providers/openai",
  gemini: "@opencode/ai/providers/google",
}

export const opencode2: Host = {
  name: "opencode-2",
  generation: 2,
  binary: hostBinary("@opencode/cli"),
  environment: { OPENCODE_DISABLE_FREE_MODELS: "1" },
  screenFlags: ["--standalone"],
  configFiles: (providerUrl, models) => ({
    "opencode.json": {
      update: "disable",
      share: "disabled",
      snapshots: false,
      experimental: { todo: true },
      providers: Object.fromEntries(
        Object.entries(PACKAGES).map(([protocol, name]) => [
          protocol,
          {
            package: name,
            settings: { baseURL: `${providerUrl}/v1`, apiKey: "unused" },
            models: Object.fromEntries(models.filter((model) => model.protocol === protocol).map(modelEntry)),
          },
        ]),
      ),
    },
  }),
  sessions,
  tools: {
    read: (path) => ({ tool: "read", input: { path } }),
    write: (path, content) => ({ tool: "write", input: { path, content } }),
    edit: (path, oldString, newString) => ({ tool: "edit", input: { path, oldString, newString } }),
    shell: (command) => ({ tool: "shell", input: { command } }),
    todos: (todos) => ({ tool: "todowrite", input: { todos } }),
    subagent: (prompt) => ({ tool: "subagent", input: { agent: "general", description: "Look it up", prompt } }),
  },
  planReminder: { entered: "You are in Plan mode", left: "NO LONGER in Plan mode" },
}

function sessions(api: Api, directory: string): Sessions {
  const data = async <Result>(...request: Parameters<Api>) => (await api<{ data: Result }>(...request)).data
  const post = (session: string, action: string, body: object) =>
    api<void>("POST", `/api/session/${session}/${action}`, body)
  const idle = (session: string) => api<void>("POST", `/api/experimental/session/${session}/wait`)
  return {
    // A title of our own spares the request that would make one up.
    create: async () => (await data<Info>("POST", "/api/session", { title: "test", location: { directory } })).id,
    async prompt(session, { text, agent, model, imageUrl, variant }) {
      const current = await data<Info>("GET", `/api/session/${session}`)
      if (current.agent !== agent) await post(session, "agent", { agent })
      if (current.model?.id !== model.id || variant) {
        await post(session, "model", { model: { providerID: model.protocol, id: model.id, variant } })
      }
      await post(session, "prompt", { text, files: imageUrl ? [{ uri: imageUrl, name: "image.png" }] : undefined })
      await idle(session)
    },
    abort: (session) => post(session, "interrupt", {}),
    fork: async (session, before) => (await data<Info>("POST", `/api/session/${session}/fork`, { before })).id,
    undo: (session, from) => post(session, "revert/stage", { messageID: from }),
    async compact(session) {
      await post(session, "compact", {})
      await idle(session)
    },
    command: (session, name, text) => post(session, "command", { name, text }),
    delete: (session) => api("DELETE", `/api/session/${session}`),
    async messages(session) {
      const { messages } = await data<{ messages: Row[] }>("GET", `/api/experimental/session/${session}/export`)
      return messages.map(storedMessage)
    },
  }
}

function modelEntry({ id, window, maxOutput, prices }: Model): [string, object] {
  const cost = prices && {
    input: prices.input,
    output: prices.output,
    cache: { read: prices.cacheRead, write: prices.cacheWrite },
  }
  const capabilities = { tools: true, input: ["text", "image"], output: ["text"] }
  return [id, { limit: { context: window, output: maxOutput }, capabilities, cost, variants: [{ id: "careful" }] }]
}

function storedMessage({ id, type, error }: Row): StoredMessage {
  const kind = type === "user" || type === "assistant" || type === "compaction" ? type : "other"
  return { id, kind, error }
}
