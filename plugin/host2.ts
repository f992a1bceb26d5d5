// The plugin for OpenCode 2.
import { inDeclaredTypes } from "./arguments.ts"
import { type Actions, asText, lineOf, type Order, runCommand, slashCommands } from "./commands.ts"
import { bounded, Engine } from "./engine.ts"
import { withoutEngine } from "./fallback.ts"
import { flattened, type Group, grouped, type Message, shapes } from "./messages2.ts"
import { guarded, notifier, RPC } from "./notices.ts"
import { type Family, type Request, remember, Sessions } from "./sessions.ts"
import type { Cost, HostModel, LastRequest, Limit, Notice } from "./wire.ts"

const MAX_FORK_DEPTH = 16
const MAX_USAGE_REPORTS = 500
const TURN_ENDS = ["succeeded", "failed", "interrupted"].map((end) => `session.execution.${end}`)

type Hook = {
  sessionID: string
  model: { providerID: string; id: string; variant?: string }
  system: { text: string }[]
  tools: Record<string, { description: string }>
  messages: Message[]
  result?: { summary: string }
}
type Model = { providerID: string; id: string; limit?: Limit; cost?: Cost[]; settings?: { cache?: { ttl?: string } } }
type HostEvent = {
  type: string
  data: { sessionID: string; error?: { type: string; message: string }; assistantMessageID?: string; tokens?: unknown }
}

type Registry = { transform(edit: (registry: { add(entry: unknown): void }) => void): Promise<unknown> }

type Context = {
  location: { directory: string }
  options?: unknown
  session?: {
    hook(name: string, hook: (event: Hook) => Promise<void>): Promise<unknown>
    synthetic(request: { sessionID: string; text: string; description: string; resume: boolean }): Promise<unknown>
    get(request: { sessionID: string }): Promise<{ parentID?: string; fork?: { sessionID: string } }>
  }
  model: { list(): Promise<{ data: Model[] }> }
  experimental: { generate: { text(request: { prompt: string; model: Hook["model"] }): Promise<{ text: string }> } }
  tool: Registry & {
    hook(
      name: string,
      hook: (call: { sessionID: string; tool: string; input: unknown }) => Promise<void>,
    ): Promise<unknown>
  }
  command: Registry
  event: { subscribe(options: { signal: AbortSignal }): AsyncIterable<HostEvent> }
  rpc: {
    register(
      definition: unknown,
      handlers: unknown,
    ): Promise<{ events: { emit(name: string, data: unknown): Promise<void> } }>
  }
}

export async function setup(context: Context) {
  const host = context.session
  // OpenCode 1 also calls this, with no sessions, for a plugin in its `plugins` folder.
  if (!host) return

  const actions: Actions = {
    draft: async (_, prompt, model) => (await context.experimental.generate.text({ prompt, model })).text,
    resume: (sessionID, text) => host.synthetic({ sessionID, text, description: "Resumed", resume: true }),
  }
  // The server half cannot show anything, so the TUI half collects these.
  const unshown: Notice[] = []
  const rpc = await context.rpc.register(RPC, {
    take: async () => ({ notices: unshown.splice(0) }),
    run: (order: Order) => runCommand(engine, actions, order),
  })
  const notify = notifier(async (notice) => {
    if (notice.warning) console.warn(`secateur: ${notice.text}`)
    unshown.splice(0, unshown.length, ...unshown.filter((earlier) => earlier.warning), notice)
    await rpc.events.emit("posted", {})
  })
  const engine = new Engine({ host: "v2", directory: context.location.directory, options: context.options }, notify)
  const welcome = await engine.welcome
  if (!welcome.enabled) return engine.close()

  const familyOf = async (sessionID: string): Promise<Family> => {
    let session = await bounded(host.get({ sessionID }))
    const family: Family = { parent: session?.parentID ?? null, forkOf: [] }
    while (session?.fork && family.forkOf.push(session.fork.sessionID) < MAX_FORK_DEPTH) {
      session = await bounded(host.get({ sessionID: session.fork.sessionID }))
    }
    return family
  }
  const sessions = new Sessions(engine, shapes, familyOf, actions, notify)

  const models = new Map<string, HostModel>()
  async function modelOf({ providerID, id, variant }: Hook["model"]): Promise<HostModel> {
    if (!models.has(`${providerID}/${id}`)) {
      for (const { providerID: provider, id, limit, cost = [], settings } of (await bounded(context.model.list()))
        ?.data ?? []) {
        models.set(`${provider}/${id}`, { provider, id, limit, cost, cacheTtl: settings?.cache?.ttl })
      }
    }
    return { provider: providerID, id, variant, cost: [], ...models.get(`${providerID}/${id}`) }
  }

  const usage = new Map<string, unknown>()
  const lastRequests = new Map<string, LastRequest>()
  const unloaded = new AbortController()
  async function watch() {
    for await (const { type, data } of context.event.subscribe({ signal: unloaded.signal })) {
      if (type === "model.updated" || type === "config.updated") models.clear()
      if (TURN_ENDS.includes(type)) {
        lastRequests.delete(data.sessionID)
        if (data.error?.type === "provider.invalid-request")
          remember(lastRequests, data.sessionID, { invalid: data.error.message }, MAX_USAGE_REPORTS)
      }
      if (type === "session.deleted") void sessions.forget(data.sessionID)
      if (type !== "session.step.ended" || !data.assistantMessageID) continue
      remember(usage, data.assistantMessageID, data.tokens, MAX_USAGE_REPORTS)
    }
  }
  watch().catch(() => {})

  const hook = (name: string, view: (event: Hook, list: Group[], request: Request) => Promise<Group[] | undefined>) =>
    host.hook(
      name,
      guarded(notify, async (event: Hook) => {
        const list = grouped(event.messages, `${event.model.providerID}/${event.model.id}`, usage)
        const texts = [
          ...event.system.map(({ text }) => text),
          ...Object.values(event.tools).map(({ description }) => description),
        ]
        const chars = texts.reduce((sum, text) => sum + text.length, 0)
        // The tools' schemas add about half as much again.
        const request = {
          model: await modelOf(event.model),
          prefix: `${chars} ${Object.keys(event.tools)}`,
          system: event.system.map(({ text }) => text),
          prefixChars: Math.round(chars * 1.5),
          lastRequest: lastRequests.get(event.sessionID),
        }
        if (name === "context") remember(lastRequests, event.sessionID, "running", MAX_USAGE_REPORTS)
        const groups = await view(event, list, request)
        if (groups) event.messages = flattened(groups)
      }),
    )

  await hook("context", ({ sessionID }, list, request) => sessions.render(sessionID, list, request))
  // A side call shares the session's cache, and moves nothing on.
  await hook("generate", async ({ sessionID }, list, { model }) => withoutEngine(shapes, sessionID, list, model))
  await hook("compaction", async (event, list, request) => {
    const { messages, summary } = await sessions.compact(event.sessionID, list, request)
    if (!summary) return messages
    event.result = { summary }
    return undefined
  })

  await context.tool.transform((tools) => {
    for (const { name, description, parameters } of welcome.tools) {
      const execute = async (args: unknown, { sessionID }: { sessionID: string }) => {
        const { text, media } = await sessions.useTool(sessionID, name, args)
        return {
          content: [{ type: "text", text }, ...media.map(({ mime, url }) => ({ type: "file", mime, uri: url }))],
        }
      }
      tools.add({ name, description, input: parameters, execute, options: { codemode: false } })
    }
  })

  await context.tool.hook("execute.before", (call) => {
    const ours = welcome.tools.find(({ name }) => name === call.tool)
    if (ours) call.input = inDeclaredTypes(call.input, ours.parameters.properties)
    return sessions.guard(call.sessionID, call.tool, call.input)
  })

  // For clients other than the terminal. The host passes no reply on, so it goes out as a notice.
  await context.command.transform((commands) => {
    for (const { name, description } of [...slashCommands("btw"), ...welcome.aliases]) {
      const execute = async ({ sessionID, prompt }: { sessionID: string; prompt: { text?: string } }) => {
        const answer = await runCommand(engine, actions, {
          session: sessionID,
          line: lineOf(name, prompt.text),
          confirmed: false,
        })
        if (answer.kind !== "done") throw new Error(asText(answer))
        notify({ text: answer.text, warning: false })
      }
      commands.add({ name, description, execute })
    }
  })

  return () => {
    unloaded.abort()
    engine.close()
  }
}
