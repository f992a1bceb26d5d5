// The plugin for OpenCode 1.
import { bounded, Engine } from "./engine.ts"
import { inOrder, type Message, shapes } from "./messages1.ts"
import { guarded, once } from "./notices.ts"
import { type Request, Sessions } from "./sessions.ts"
import { COMPACTION_NOTE, type Cost, type Limit, TOOLS } from "./wire.ts"

type Model = { limit?: Limit; cost?: Cost & { tiers?: Cost[]; experimentalOver200K?: Cost } }
type Answer<T> = Promise<{ data?: T }>

type Client = {
  config: { providers(): Answer<{ providers?: { id: string; models: Record<string, Model> }[] }> }
  session: { get(request: { path: { id: string } }): Answer<{ parentID?: string }> }
  tui: {
    showToast(request: { body: { title: string; message: string; variant: string; duration: number } }): Answer<unknown>
  }
  app: { log(request: { body: { service: string; level: string; message: string } }): Answer<unknown> }
}

function tiers({ cost }: Model): Cost[] {
  if (!cost) return []
  const { tiers, experimentalOver200K, ...base } = cost
  return [base, ...(tiers ?? (experimentalOver200K ? [{ ...experimentalOver200K, tier: { size: 200_000 } }] : []))]
}

export async function server({ client, directory }: { client: Client; directory: string }, options?: unknown) {
  // The screen is not listening while the host starts, so notices wait for the first request.
  let hostIsUp = () => {}
  const started = new Promise<void>((resolve) => {
    hostIsUp = resolve
  })
  const notify = once(async (message) => {
    await started
    await client.app.log({ body: { service: "secateur", level: "warn", message } })
    await client.tui.showToast({ body: { title: "Secateur", message, variant: "warning", duration: 15_000 } })
  })
  const engine = new Engine({ host: "v1", directory, options }, notify)
  const familyOf = async (id: string) => ({
    parent: (await bounded(client.session.get({ path: { id } })))?.data?.parentID ?? null,
    forkOf: [],
  })
  const sessions = new Sessions(engine, shapes, familyOf, notify)
  const models = new Map<string, Model>()
  const compacting: string[] = []
  let reserved: number | undefined

  async function requestOf(list: Message[]): Promise<Request> {
    const info = list.findLast(shapes.isUser)?.info
    const { providerID: provider = "", modelID: id = "" } = info?.model ?? {}
    if (!models.has(`${provider}/${id}`)) {
      for (const listed of (await bounded(client.config.providers()))?.data?.providers ?? []) {
        for (const [name, { limit, cost }] of Object.entries(listed.models))
          models.set(`${listed.id}/${name}`, { limit, cost })
      }
    }
    const model = models.get(`${provider}/${id}`) ?? {}
    // The system prompt holds the date, and each agent has its own tools.
    const prefix = `${info?.agent} ${new Date(Date.now()).toDateString()}`
    return { model: { provider, id, limit: model.limit, cost: tiers(model), reserved }, prefix, prefixChars: null }
  }

  const tool = ({ name, description, parameters }: (typeof TOOLS)[number]) => ({
    description,
    args: parameters.properties,
    async execute(args: unknown, { sessionID }: { sessionID: string }) {
      const { text, media } = await sessions.useTool(sessionID, name, args)
      return { output: text, attachments: media.map((medium) => ({ type: "file", ...medium })) }
    },
  })

  return {
    tool: Object.fromEntries(TOOLS.map((definition) => [definition.name, tool(definition)])),
    dispose: async () => engine.close(),

    async config(config: { compaction?: { reserved?: number } }) {
      reserved = config.compaction?.reserved
    },

    // Left to itself, the host declares every argument required.
    async "tool.definition"({ toolID }: { toolID: string }, output: { jsonSchema?: unknown }) {
      const definition = TOOLS.find(({ name }) => name === toolID)
      if (definition) output.jsonSchema = definition.parameters
    },

    async "experimental.session.compacting"({ sessionID }: { sessionID: string }, output: { context: string[] }) {
      compacting.push(sessionID)
      output.context.push(COMPACTION_NOTE)
    },

    "experimental.chat.messages.transform": guarded(
      notify,
      async (_: unknown, { messages }: { messages: Message[] }) => {
        hostIsUp()
        const session = messages[0]?.info.sessionID
        // Only a compaction can have no messages, and it comes straight after its own hook.
        if (!session) return void compacting.pop()
        const isCompaction = compacting.includes(session)
        if (isCompaction) compacting.splice(compacting.indexOf(session), 1)
        const list = inOrder(messages)
        const request = await requestOf(list)
        const view = isCompaction
          ? (await sessions.compact(session, list, request)).messages
          : await sessions.render(session, list, request)
        if (!view) return
        messages.length = 0
        for (const message of view) messages.push(message)
      },
    ),
  }
}
