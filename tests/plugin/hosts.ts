// Stand-ins for both hosts, which pass one made-up history through the plugin's hooks.
import { EventEmitter, on } from "node:events"
import plugin from "../../plugin/server.ts"

export type Row = { id: string; time: number; tokens?: number } & (
  | { kind: "user"; text: string; synthetic?: boolean }
  | {
      kind: "step"
      text?: string
      calls: { id: string; path: string; result: string; tool?: string; input?: object; failed?: boolean }[]
    }
  | { kind: "compaction"; tailFrom?: string }
)
export type Chat = { id: string; rows: Row[]; forkOf?: string; parent?: string }

export const WINDOW = 60_000
const model = {
  limit: { context: WINDOW, output: 4_000 },
  cost: { input: 3, output: 15, cache: { read: 0.3, write: 3.75 } },
}

/** Requests come back as one string for each block. */
export type Host = {
  notices: string[]
  request(chat: Chat): Promise<string[]>
  /** Runs the hooks that precede a compaction which keeps the last `tail` rows. */
  compact(chat: Chat, tail: number): Promise<void>
  recall(chat: Chat, args: object): Promise<string>
  stop(): Promise<void>
}

/** How long the last request's hook took, without the stand-in's own work. */
export let hookMs = 0

async function timed(hook: () => Promise<unknown>) {
  const start = performance.now()
  await hook()
  hookMs = performance.now() - start
}

function sinceCompaction({ rows }: Chat) {
  const at = rows.findLastIndex((row) => row.kind === "compaction")
  const marker = rows[at]
  const from = marker?.kind === "compaction" ? rows.findIndex((row) => row.id === marker.tailFrom) : -1
  return { marker, tail: from < 0 ? [] : rows.slice(from, at), newer: rows.slice(at + 1) }
}

export async function opencode1(): Promise<Host> {
  const notices: string[] = []
  const parents = new Map<string, string>()
  const client = {
    config: { providers: async () => ({ data: { providers: [{ id: "p", models: { "claude-4": model } }] } }) },
    session: { get: async ({ path }) => ({ data: { parentID: parents.get(path.id) } }) },
    tui: { showToast: async ({ body }) => void (body.variant === "warning" && notices.push(body.message)) },
    app: { log: async () => ({}) },
  }
  const hooks = await plugin.server({ client, directory: "/p" })
  const messagesOf = (chat: Chat, row: Row) => {
    const info = { id: row.id, sessionID: chat.id, time: { created: row.time } }
    const user = { ...info, role: "user", agent: "build", model: { providerID: "p", modelID: "claude-4" } }
    if (row.kind === "user") return [{ info: user, parts: [{ type: "text", text: row.text }] }]
    if (row.kind === "compaction") {
      const summary = {
        ...info,
        id: `${row.id}s`,
        time: { created: row.time + 500 },
        role: "assistant",
        summary: true,
        finish: "stop",
      }
      return [
        { info: user, parts: [{ type: "compaction" }] },
        { info: summary, parts: [{ type: "text", text: "A summary." }] },
      ]
    }
    const calls = row.calls.map(({ id, path, result, failed }) => {
      const end = failed ? { status: "error", error: result } : { status: "completed", output: result }
      return { type: "tool", tool: "read", callID: id, state: { input: { filePath: path }, ...end } }
    })
    const parts = [{ type: "step-start" }, ...(row.text ? [{ type: "text", text: row.text }] : []), ...calls]
    return [{ info: { ...info, role: "assistant", tokens: { input: row.tokens, output: 20 } }, parts }]
  }
  const transform = async (chat: Chat, rows: Row[]) => {
    parents.set(chat.id, chat.parent)
    const messages = rows.flatMap((row) => messagesOf(chat, row))
    await timed(() => hooks["experimental.chat.messages.transform"]({}, { messages }))
    return messages.flatMap(({ info, parts }) =>
      parts.flatMap(({ text, state }) =>
        state
          ? [`call ${state.input.filePath}`, `result ${state.output ?? state.error}`]
          : text
            ? [`${info.role} ${text}`]
            : [],
      ),
    )
  }
  return {
    notices,
    request(chat) {
      const { marker, tail, newer } = sinceCompaction(chat)
      return transform(chat, [...(marker ? [marker] : []), ...tail, ...newer])
    },
    async compact(chat, keep) {
      const { tail, newer } = sinceCompaction(chat)
      const listed = [...tail, ...newer].filter((row) => row.kind !== "compaction")
      await hooks["experimental.session.compacting"]({ sessionID: chat.id }, { context: [] })
      await transform(chat, listed.slice(0, listed.length - keep))
    },
    recall: async (chat, args) => (await hooks.tool.recall.execute(args, { sessionID: chat.id })).output,
    stop: hooks.dispose,
  }
}

/** OpenCode 2's stand-in also takes tool calls and commands. */
export async function opencode2(options?: object, limit = model.limit, directory = "/p") {
  const [toasts, resumed, drafts, answers] = [[], [], [], []]
  let server: Record<string, (input: object) => Promise<unknown>>
  let guard: (event: object) => Promise<unknown>
  const notices: string[] = []
  const hooks = {}
  const tools = {}
  const chats = new Map<string, Chat>()
  const events = new EventEmitter()
  const stop = await plugin.setup({
    location: { directory },
    options,
    experimental: { generate: { text: async (draft) => drafts.push(draft) && { text: answers.shift() } } },
    session: {
      synthetic: async ({ text }) => resumed.push(text),
      hook: async (name, hook) => Object.assign(hooks, { [name]: hook }),
      get: async ({ sessionID }) => ({
        parentID: chats.get(sessionID)?.parent,
        fork: chats.get(sessionID)?.forkOf && { sessionID: chats.get(sessionID).forkOf },
      }),
    },
    model: {
      list: async () => ({ data: [{ providerID: "p", id: "claude-4", limit, cost: [model.cost] }] }),
    },
    command: { transform: async () => {} },
    tool: {
      hook: async (_, hook) => {
        guard = hook
      },
      transform: async (edit) => edit({ add: (tool) => Object.assign(tools, { [tool.name]: tool }) }),
    },
    event: {
      async *subscribe() {
        for await (const [event] of on(events, "event")) yield event
      },
    },
    rpc: {
      async register(_, handlers) {
        server = handlers
        const emit = async () => {
          for (const { text, warning } of (await server.take()).notices) (warning ? notices : toasts).push(text)
        }
        return { events: { emit } }
      },
    },
  })
  const messagesOf = (row: Row) => {
    const user = (text: string, metadata: object) => [
      { id: row.id, role: "user", content: [{ type: "text", text }], metadata },
    ]
    if (row.kind === "user") return user(row.text, row.synthetic ? undefined : {})
    if (row.kind === "compaction")
      return user(`<conversation-checkpoint>At ${row.time}.</conversation-checkpoint>`, { keepID: "" })
    const calls = row.calls.map(({ id, path, tool, input }) => ({
      type: "tool-call",
      id,
      name: tool ?? "read",
      input: input ?? { path },
    }))
    const results = row.calls.map(({ id, result, failed }) => {
      return {
        role: "tool",
        content: [
          {
            type: "tool-result",
            id,
            name: "read",
            result: failed ? { type: "error", value: { error: { message: result } } } : { type: "text", value: result },
          },
        ],
      }
    })
    return [
      { id: row.id, role: "assistant", content: [...(row.text ? [{ type: "text", text: row.text }] : []), ...calls] },
      ...results,
    ]
  }
  const run = async (hook: string, chat: Chat) => {
    chats.set(chat.id, chat)
    const { id: assistantMessageID, tokens: input } = chat.rows.at(-1) ?? {}
    if (input) events.emit("event", { type: "session.step.ended", data: { assistantMessageID, tokens: { input } } })
    const { marker, newer } = sinceCompaction(chat)
    const messages = [...(marker ? [marker] : []), ...newer].flatMap(messagesOf)
    const event = {
      sessionID: chat.id,
      model: { providerID: "p", id: "claude-4" },
      system: [{ text: "x".repeat(9_000) }],
      tools: {},
      messages,
    }
    await timed(() => hooks[hook]?.(event))
    return event.messages.flatMap(({ role, content }) =>
      content.map(({ input, result, text }) =>
        input
          ? `call ${input.path}`
          : result
            ? `result ${result.value.error?.message ?? result.value}`
            : `${role} ${text}`,
      ),
    )
  }
  return {
    notices,
    toasts,
    resumed,
    drafts,
    answers,
    tools,
    guard: (chat, tool, input) => guard({ sessionID: chat.id, tool, input }),
    command: (chat, line, confirmed = false) => server.run({ session: chat.id, line, confirmed }),
    request: (chat) => run("context", chat),
    compact: async (chat) => void (await run("compaction", chat)),
    recall: async (chat, args) => (await tools.recall.execute(args, { sessionID: chat.id })).content[0].text,
    stop: async () => stop?.(),
  }
}
