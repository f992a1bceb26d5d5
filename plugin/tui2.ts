// The TUI half for OpenCode 2, where the server half can show nothing.
import type { Colour, Renderer } from "@opentui/core"
import { createSignal } from "solid-js"
import { type Answer, lineOf, modelOf, type Order, slashCommands } from "./commands.ts"
import { RPC, toastOf } from "./notices.ts"
import { page } from "./page.ts"
import type { Model, Terminal } from "./screens.ts"
import { connect, PALETTE } from "./terminal.ts"
import type { Notice, Welcome } from "./wire.ts"

type At = { location: unknown }
type Shade = { base: Colour }
type Server = {
  take(input: object, at: At): Promise<{ notices: Notice[] }>
  run(order: Order, at: At): Promise<Answer>
  events: { on(name: string, listener: () => void): unknown }
}
type Client = {
  rpc(definition: unknown): Server
  session: {
    fork(request: { sessionID: string; before?: string }): Promise<{ id: string }>
    update(request: { sessionID: string; title: string }): Promise<void>
    switchModel(request: { sessionID: string; model: Model }): Promise<void>
  }
  model: { list(at: At): Promise<{ data: Model[] }> }
  experimental: {
    generate: {
      text(request: { prompt: string; model: Model }, options: { signal: AbortSignal }): Promise<{ text: string }>
    }
  }
}
type Context = {
  location?: { directory: string }
  options?: unknown
  renderer: Renderer
  theme: {
    text: Shade & { muted: Colour; feedback: Record<"success" | "warning" | "error" | "info", Shade> }
    background: Shade & { raised: { high: Colour } }
    hue: Record<"interactive" | "accent", Record<number, Colour>>
  }
  client?: Client
  data: { on(type: string, listener: () => void): () => void }
  keymap: { layer(layer: () => unknown): void }
  ui: {
    router: {
      current(): { sessionID?: string }
      navigate(route: object): void
    }
    slot(claim: { append: string; render(input: { sessionID?: string }): unknown }): void
    toast: { show(toast: { title: string; message: string; variant: string; duration: number }): void }
    dialog: {
      show(render: () => unknown): void
      set(options: { size: string }): void
      clear(): void
      confirm(options: { title: string; message: string }): Promise<boolean | undefined>
    }
  }
}

const STEPS = [
  "step.started",
  "tool.called",
  "step.ended",
  "execution.succeeded",
  "compaction.ended",
  "revert.staged",
  "revert.cleared",
]

export async function setup(context: Context) {
  const { client, ui } = context
  if (!client) return
  const server = client.rpc(RPC)
  const collect = async () => {
    const { notices } = await server.take({}, { location: context.location }).catch(() => ({ notices: [] as Notice[] }))
    const text = notices.map((notice) => notice.text).join("\n")
    if (text) ui.toast.show(toastOf({ text, warning: notices.some((notice) => notice.warning) }))
  }
  server.events.on("posted", collect)
  void collect()

  const hello = {
    host: "v2",
    directory: context.location?.directory ?? process.cwd(),
    options: context.options,
  } as const
  const { engine, run, glances, refresh, dispose } = connect(terminalOf(context, client, server), hello)
  ui.slot({ append: "prompt.footer.status", render: (input) => glances.gauge(() => input.sessionID) })
  ui.slot({ append: "sidebar.content", render: (input) => glances.card(() => input.sessionID) })
  for (const step of STEPS) context.data.on(`session.${step}`, refresh)

  const [welcome, setWelcome] = createSignal<Welcome | undefined>(undefined)
  void engine.welcome.then((welcome) => (welcome.enabled ? setWelcome(welcome) : engine.close()))
  const slashed = () =>
    [...slashCommands("btw"), ...(welcome()?.aliases ?? [])].map(({ name, description }) => ({
      id: `secateur.slash.${name}`,
      title: description,
      slash: { name, arguments: true },
      run: (text?: string) => run(lineOf(name, text)),
    }))
  const listed = (openKeys: string[]) =>
    PALETTE.map(({ id, line, title, slash }) => ({
      id,
      title,
      group: "Secateur",
      palette: true,
      slash: slash && { name: slash },
      bind: (line === "tree" && openKeys.join(",")) || false,
      run() {
        ui.dialog.clear()
        return run(line)
      },
    }))
  context.keymap.layer(() => {
    const openKeys = welcome()?.openKeys
    return { mode: "global", commands: [...slashed(), ...(openKeys ? listed(openKeys) : [])] }
  })
  return dispose
}

function terminalOf(context: Context, client: Client, server: Server): Terminal {
  const { renderer, ui } = context
  const at = () => ({ location: context.location })
  const theme = () => {
    const { text, background, hue } = context.theme
    const { success, warning, error, info } = text.feedback
    return {
      ...{ text: text.base, muted: text.muted, background: background.base, selection: background.raised.high },
      ...{ success: success.base, warning: warning.base, error: error.base, info: info.base },
      ...{ accent: hue.interactive[200] ?? text.base, special: hue.accent[200] ?? text.base },
    }
  }
  return {
    renderer,
    theme,
    session: () => ui.router.current().sessionID ?? null,
    send: (order) => server.run(order, at()),
    toast: (message, variant) => ui.toast.show({ title: "Secateur", message, variant, duration: 6_000 }),
    confirm: (message) => ui.dialog.confirm({ title: "Secateur", message }),
    page(title, text) {
      ui.dialog.show(() => page(renderer, title, text, theme()))
      ui.dialog.set({ size: "xlarge" })
    },
    goto(sessionID, text) {
      const prompt = text ? { text, files: [], agents: [], pasted: [] } : undefined
      ui.router.navigate({ type: "session", sessionID, prompt })
    },
    hasModel: async ({ providerID, id }) =>
      (await client.model.list(at())).data.some((model) => model.providerID === providerID && model.id === id),
    async fork({ session, before, title, model }) {
      const { id: sessionID } = await client.session.fork({ sessionID: session, before: before ?? undefined })
      await client.session.update({ sessionID, title })
      if (model) await client.session.switchModel({ sessionID, model: modelOf(model) })
      return sessionID
    },
    draft: async ({ prompt, model, signal }) =>
      (await client.experimental.generate.text({ prompt, model }, { signal })).text,
  }
}
