// The plugin for OpenCode 2.
import { bounded, Engine } from "./engine.ts"
import { withoutEngine } from "./fallback.ts"
import { flattened, type Group, grouped, type Message, shapes } from "./messages2.ts"
import { guarded, NOTICES_RPC, once } from "./notices.ts"
import { type Family, type Request, Sessions } from "./sessions.ts"
import { type Cost, type HostModel, type Limit, TOOLS } from "./wire.ts"

const MAX_FORK_DEPTH = 16
const MAX_USAGE_REPORTS = 500

type Hook = {
  sessionID: string
  model: { providerID: string; id: string }
  system: { text: string }[]
  tools: Record<string, { description: string }>
  messages: Message[]
  result?: { summary: string }
}
type Model = { providerID: string; id: string; limit?: Limit; cost?: Cost[]; settings?: { cache?: { ttl?: string } } }
type HostEvent = { type: string; data: { assistantMessageID?: string; tokens?: unknown } }

type Context = {
  location: { directory: string }
  options?: unknown
  session?: {
    hook(name: string, hook: (event: Hook) => Promise<void>): Promise<unknown>
    get(request: { sessionID: string }): Promise<{ parentID?: string; fork?: { sessionID: string } }>
  }
  model: { list(): Promise<{ data: Model[] }> }
  tool: { transform(edit: (tools: { add(tool: unknown): void }) => void): Promise<unknown> }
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

  // The server half cannot show anything, so `tui.ts` collects these.
  const unshown: string[] = []
  const rpc = await context.rpc.register(NOTICES_RPC, { take: async () => ({ messages: unshown.splice(0) }) })
  const notify = once(async (message) => {
    console.warn(`secateur: ${message}`)
    unshown.push(message)
    await rpc.events.emit("posted", {})
  })
  const engine = new Engine({ host: "v2", directory: context.location.directory, options: context.options }, notify)

  const familyOf = async (sessionID: string): Promise<Family> => {
    let session = await bounded(host.get({ sessionID }))
    const family: Family = { parent: session?.parentID ?? null, forkOf: [] }
    while (session?.fork && family.forkOf.push(session.fork.sessionID) < MAX_FORK_DEPTH) {
      session = await bounded(host.get({ sessionID: session.fork.sessionID }))
    }
    return family
  }
  const sessions = new Sessions(engine, shapes, familyOf, notify)

  const models = new Map<string, HostModel>()
  async function modelOf({ providerID, id }: Hook["model"]): Promise<HostModel> {
    if (!models.has(`${providerID}/${id}`)) {
      for (const { providerID: provider, id, limit, cost = [], settings } of (await bounded(context.model.list()))
        ?.data ?? []) {
        models.set(`${provider}/${id}`, { provider, id, limit, cost, cacheTtl: settings?.cache?.ttl })
      }
    }
    return models.get(`${providerID}/${id}`) ?? { provider: providerID, id, cost: [] }
  }

  const usage = new Map<string, unknown>()
  const unloaded = new AbortController()
  async function watch() {
    for await (const { type, data } of context.event.subscribe({ signal: unloaded.signal })) {
      if (type === "model.updated" || type === "config.updated") models.clear()
      if (type !== "session.step.ended" || !data.assistantMessageID) continue
      usage.set(data.assistantMessageID, data.tokens)
      if (usage.size > MAX_USAGE_REPORTS) usage.delete(usage.keys().next().value as string)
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
          prefixChars: Math.round(chars * 1.5),
        }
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
    for (const { name, description, parameters } of TOOLS) {
      const execute = async (args: unknown, { sessionID }: { sessionID: string }) => {
        const { text, media } = await sessions.useTool(sessionID, name, args)
        return {
          content: [{ type: "text", text }, ...media.map(({ mime, url }) => ({ type: "file", mime, uri: url }))],
        }
      }
      tools.add({ name, description, input: parameters, execute, options: { codemode: false } })
    }
  })

  return () => {
    unloaded.abort()
    engine.close()
  }
}
