// The plugin for OpenCode 1.
import { type Actions, asText, DRAFTER, lineOf, modelOf, runCommand, slashCommands } from "./commands.ts"
import { bounded, Engine } from "./engine.ts"
import { type Drafted, draft, fork, type SessionApi } from "./errands1.ts"
import { inOrder, type Message, shapes } from "./messages1.ts"
import { CHANNEL, guarded, notifier, toastOf } from "./notices.ts"
import { type Request, remember, Sessions } from "./sessions.ts"
import type { Cost, Limit, Welcome } from "./wire.ts"

type Model = { limit?: Limit; cost?: Cost & { tiers?: Cost[]; experimentalOver200K?: Cost } }
type Answer<T> = Promise<{ data?: T }>

type Path = { path: { id: string } }
type Config = { compaction?: { reserved?: number }; command?: object; agent?: object }

type Client = {
  config: { providers(): Answer<{ providers?: { id: string; models: Record<string, Model> }[] }> }
  session: {
    get(request: Path): Answer<{ parentID?: string }>
    create(request: { body: { parentID: string; title: string } }): Answer<{ id: string }>
    delete(request: Path): Answer<unknown>
    fork(request: Path & { body: { messageID?: string } }): Answer<{ id: string }>
    update(request: Path & { body: { title: string } }): Answer<unknown>
    abort(request: Path): Answer<unknown>
    messages(request: Path & { query: { limit: number } }): Answer<Message[]>
    prompt(request: Path & { body: object }): Answer<Drafted>
    promptAsync(request: Path & { body: object }): Answer<unknown>
  }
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
  const notify = notifier(async (notice) => {
    await started
    if (notice.warning) await client.app.log({ body: { service: "secateur", level: "warn", message: notice.text } })
    await client.tui.showToast({ body: toastOf(notice) })
  })
  const engine = new Engine({ host: "v1", directory, options }, notify)
  const welcome = await engine.welcome
  if (!welcome.enabled) {
    engine.close()
    return {}
  }

  /** A prompt that names no agent, model and variant would switch the session to the defaults. */
  async function post(id: string, body: object) {
    const info = (await client.session.messages({ path: { id }, query: { limit: 1 } })).data?.at(-1)?.info
    const model = info?.model ?? (info?.modelID && { providerID: info.providerID, modelID: info.modelID })
    return client.session.promptAsync({
      path: { id },
      body: { agent: info?.agent, model: model || undefined, variant: info?.model?.variant ?? info?.variant, ...body },
    })
  }
  const api: SessionApi = {
    fork: ({ sessionID: id, ...body }) => client.session.fork({ path: { id }, body }),
    update: ({ sessionID: id, ...body }) => client.session.update({ path: { id }, body }),
    create: (body) => client.session.create({ body }),
    prompt: ({ sessionID: id, ...body }) => client.session.prompt({ path: { id }, body }),
    delete: ({ sessionID: id }) => client.session.delete({ path: { id } }),
  }
  const actions: Actions = {
    resume: (id, text) => post(id, { parts: [{ type: "text", text, synthetic: true }] }),
    fork: (order) => fork(api, order),
    draft: (parentID, text, model) => draft(api, parentID, text, model),
  }
  const slashes = [...slashCommands(), ...welcome.aliases]
  const channel = new BroadcastChannel(CHANNEL)
  channel.unref()
  channel.onmessage = async ({ data: { id, order, directory: wanted } }) => {
    if (!order || wanted !== directory) return
    hostIsUp()
    channel.postMessage({ id })
    channel.postMessage({ id, answer: await runCommand(engine, actions, order) })
  }

  const familyOf = async (id: string) => ({
    parent: (await bounded(client.session.get({ path: { id } })))?.data?.parentID ?? null,
    forkOf: [],
  })
  const sessions = new Sessions(engine, shapes, familyOf, actions, notify)
  /** The host shows its system prompt after the messages, so each request is told of the last one's. */
  const systems = new Map<string, string[]>()
  const awaitingSystem = new Set<string>()
  const models = new Map<string, Model>()
  const compacting: string[] = []
  let reserved: number | undefined

  async function requestOf(list: Message[]): Promise<Request> {
    const info = list.findLast(shapes.isUser)?.info
    const { providerID: provider = "", modelID: id = "", variant } = info?.model ?? {}
    if (!models.has(`${provider}/${id}`)) {
      for (const listed of (await bounded(client.config.providers()))?.data?.providers ?? []) {
        for (const [name, { limit, cost }] of Object.entries(listed.models))
          models.set(`${listed.id}/${name}`, { limit, cost })
      }
    }
    const model = models.get(`${provider}/${id}`) ?? {}
    // The system prompt holds the date, and each agent has its own tools.
    const prefix = `${info?.agent} ${new Date(Date.now()).toDateString()}`
    return {
      model: { provider, id, variant, limit: model.limit, cost: tiers(model), reserved },
      prefix,
      prefixChars: null,
      system: systems.get(info?.sessionID ?? ""),
      giveUp: () => bounded(client.session.abort({ path: { id: info?.sessionID ?? "" } })),
    }
  }

  const tool = ({ name, description, parameters }: Welcome["tools"][number]) => ({
    description,
    args: parameters.properties,
    async execute(args: unknown, { sessionID }: { sessionID: string }) {
      const { text, media } = await sessions.useTool(sessionID, name, args)
      return { output: text, attachments: media.map((medium) => ({ type: "file", ...medium })) }
    },
  })

  return {
    tool: Object.fromEntries(welcome.tools.map((definition) => [definition.name, tool(definition)])),
    async dispose() {
      channel.close()
      engine.close()
    },

    async event({ event }: { event: { type: string; properties: { info?: { id: string } } } }) {
      if (event.type === "session.deleted" && event.properties.info) await sessions.forget(event.properties.info.id)
    },

    async config(config: Config) {
      reserved = config.compaction?.reserved
      const commands = slashes.map(({ name, description }) => [name, { description, template: "$ARGUMENTS" }])
      config.command = { ...config.command, ...Object.fromEntries(commands) }
      const drafter = { mode: "subagent", hidden: true, prompt: "Do as the message says.", permission: { "*": "deny" } }
      config.agent = { ...config.agent, [DRAFTER]: drafter }
    },

    // For clients other than the terminal. Only a throw keeps the host from calling the model.
    async "command.execute.before"(input: { command: string; sessionID: string; arguments: string }) {
      if (!slashes.some(({ name }) => name === input.command)) return
      const order = { session: input.sessionID, line: lineOf(input.command, input.arguments), confirmed: false }
      const text = asText(await runCommand(engine, actions, order))
      if (order.line !== "resume")
        await post(input.sessionID, { noReply: true, parts: [{ type: "text", text, ignored: true }] })
      throw new Error("Secateur has handled this command.")
    },

    // The terminal has no way to be told a session's model.
    async "chat.message"({ sessionID }: { sessionID: string }, { message }: { message: Message["info"] }) {
      if (!message.model || message.agent === DRAFTER) return
      const model = `${message.model.providerID}/${message.model.modelID}`
      const own = await bounded(engine.call("model", { session: sessionID, model }))
      if (own) message.model = { providerID: modelOf(own).providerID, modelID: modelOf(own).id }
    },

    "tool.execute.before": ({ sessionID, tool }: { sessionID: string; tool: string }, { args }: { args: unknown }) =>
      sessions.guard(sessionID, tool, args),

    async "experimental.chat.system.transform"(
      { sessionID = "" }: { sessionID?: string },
      { system }: { system: string[] },
    ) {
      if (awaitingSystem.delete(sessionID)) remember(systems, sessionID, [...system], 32)
    },

    // Left to itself, the host declares every argument required.
    async "tool.definition"({ toolID }: { toolID: string }, output: { jsonSchema?: unknown }) {
      const definition = welcome.tools.find(({ name }) => name === toolID)
      if (definition) output.jsonSchema = definition.parameters
    },

    async "experimental.session.compacting"({ sessionID }: { sessionID: string }, output: { context: string[] }) {
      compacting.push(sessionID)
      output.context.push(welcome.compactionNote)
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
        if (messages[0]?.info.agent === DRAFTER) return
        if (!isCompaction) awaitingSystem.add(session)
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
