// The TUI half for OpenCode 1.
import type { Colour, Key, Renderer } from "@opentui/core"
import { type Answer, lineOf, type Order, slashCommands } from "./commands.ts"
import { draft, fork, type SessionApi } from "./errands1.ts"
import { CHANNEL } from "./notices.ts"
import { page } from "./page.ts"
import type { Drafting, Terminal } from "./screens.ts"
import { connect, PALETTE } from "./terminal.ts"

/** The server half acknowledges an order at once, unless it is in another process or switched off. */
const ACKNOWLEDGEMENT_MS = 2_000
const UNREACHABLE = "Secateur runs in another process. Use `secateur` in a shell on the server's machine."
const ABOVE_THE_HOST = 10_000

type Editor = { plainText?: string; setText(text: string): void }
type Slot = (context: unknown, props: { session_id: string }) => unknown
type Reply<T> = Promise<{ data?: T }>
type At = { sessionID: string }
type Shade =
  | "text"
  | "textMuted"
  | "primary"
  | "secondary"
  | "accent"
  | "success"
  | "warning"
  | "error"
  | "background"
  | "backgroundElement"

type Api = {
  renderer: Renderer & { currentFocusedEditor?: Editor; currentFocusedRenderable?: Editor }
  route: {
    current: { params?: { sessionID?: string } }
    navigate(name: string, params?: object): void
  }
  state: { path: { directory: string }; provider: { id: string; models: Record<string, unknown> }[] }
  theme: { current: Record<Shade, Colour> }
  lifecycle: { onDispose(dispose: () => void): void }
  slots: { register(plugin: { order: number; slots: Record<string, Slot> }): void }
  event: {
    on(
      type: string,
      handle: (event: { properties: Partial<At> & { field?: string; delta?: string } }) => void,
    ): () => void
  }
  client: {
    session: SessionApi & { abort(request: At): Reply<unknown> }
    tui: { appendPrompt(request: { text: string }): Reply<unknown> }
  }
  keymap: {
    intercept(
      kind: "key",
      handle: (key: { event: Key; consume(): void }) => void,
      options: { priority: number },
    ): () => void
    registerLayer(layer: { commands: object[]; bindings: object[] }): () => void
  }
  ui: {
    toast(toast: { title: string; message: string; variant: string; duration: number }): void
    DialogConfirm(props: { title: string; message: string; onConfirm(): void; onCancel(): void }): unknown
    dialog: {
      open: boolean
      replace(render: () => unknown, onClose?: () => void): void
      setSize(size: string): void
      clear(): void
    }
  }
}

export async function tui(api: Api, options?: unknown) {
  const { renderer, ui, keymap } = api
  const hello = { host: "v1", directory: api.state.path.directory || process.cwd(), options } as const
  const { engine, run, glances, screens, refresh, dispose } = connect(terminalOf(api), hello)
  api.lifecycle.onDispose(dispose)
  api.slots.register({
    order: 150,
    slots: {
      session_prompt_right: (_, props) => glances.gauge(() => props.session_id),
      sidebar_content: (_, props) => glances.card(() => props.session_id),
    },
  })
  for (const type of ["session.status", "session.updated", "session.compacted"]) api.event.on(type, refresh)
  api.event.on("message.part.updated", () => screens.refresh())

  const slashes = [...slashCommands().map(({ name }) => name), ...PALETTE.map(({ slash }) => slash)]
  // The host would send a command to the model, so it is taken from the prompt first.
  const takeCommand: Parameters<Api["keymap"]["intercept"]>[1] = ({ event, consume }) => {
    if (event.name !== "return" || event.shift || event.ctrl || event.meta || ui.dialog.open) return
    const editor = renderer.currentFocusedEditor ?? renderer.currentFocusedRenderable
    const [, name = "", text] = editor?.plainText?.match(/^\/(\S+)(?:\s+([\s\S]*))?$/) ?? []
    if (!slashes.includes(name)) return
    consume()
    editor?.setText("")
    run(lineOf(name, text))
  }
  api.lifecycle.onDispose(keymap.intercept("key", takeCommand, { priority: ABOVE_THE_HOST }))

  // The host does not wait for this, so its start is no slower.
  void engine.welcome.then(({ enabled, openKeys, aliases }) => {
    if (!enabled) return engine.close()
    slashes.push(...aliases.map(({ name }) => name))
    const commands = PALETTE.map(({ id, line, title, slash }) => {
      const start = () => {
        ui.dialog.clear()
        run(line)
      }
      return {
        name: id,
        title,
        slashName: slash,
        namespace: "palette",
        category: "Secateur",
        run: start,
      }
    })
    const bindings = openKeys.map((key) => ({ key, cmd: "secateur.tree" }))
    api.lifecycle.onDispose(keymap.registerLayer({ commands, bindings }))
  })
}

function terminalOf(api: Api): Terminal {
  const { renderer, ui, route, client } = api
  const theme = () => {
    const { textMuted, primary, secondary, accent, backgroundElement, text, success, warning, error, background } =
      api.theme.current
    const named = { muted: textMuted, accent: primary, info: secondary, special: accent, selection: backgroundElement }
    return { text, success, warning, error, background, ...named }
  }
  return {
    renderer,
    theme,
    session: () => route.current.params?.sessionID ?? null,
    send: (order) => sendToServerHalf(api.state.path.directory, order),
    toast: (message, variant) => ui.toast({ title: "Secateur", message, variant, duration: 6_000 }),
    confirm: (message) =>
      new Promise((resolve) => {
        const dialog = () =>
          ui.DialogConfirm({
            title: "Secateur",
            message,
            onConfirm: () => resolve(true),
            onCancel: () => resolve(false),
          })
        ui.dialog.replace(dialog, () => resolve(false))
      }),
    page(title, text) {
      ui.dialog.replace(() => page(renderer, title, text, theme()))
      ui.dialog.setSize("xlarge")
    },
    goto(sessionID, prefill) {
      route.navigate("session", { sessionID })
      if (prefill) void client.tui.appendPrompt({ text: prefill })
    },
    hasModel: async ({ providerID, id }) =>
      api.state.provider.some((listed) => listed.id === providerID && id in listed.models),
    fork: (order) => fork(client.session, order),
    draft: (drafting) => streamedDraft(api, drafting),
  }
}

function streamedDraft({ client, event }: Api, { session, prompt, model, signal, onText }: Drafting): Promise<string> {
  let stopListening = () => {}
  const follow = (sessionID: string) => {
    signal.throwIfAborted()
    // The client runs in this process, where a request's own signal does nothing.
    signal.addEventListener("abort", () => void client.session.abort({ sessionID }))
    stopListening = event.on("message.part.delta", ({ properties }) => {
      if (properties.sessionID === sessionID && properties.field === "text") onText(properties.delta ?? "")
    })
  }
  return draft(client.session, session, prompt, model, follow).finally(() => stopListening())
}

function sendToServerHalf(directory: string, order: Order) {
  return new Promise<Answer>((resolve) => {
    const [channel, id] = [new BroadcastChannel(CHANNEL), crypto.randomUUID()]
    const finish = (answer: Answer) => {
      channel.close()
      resolve(answer)
    }
    const unreachable = setTimeout(() => finish({ kind: "failed", text: UNREACHABLE }), ACKNOWLEDGEMENT_MS)
    channel.onmessage = ({ data }) => {
      if (data.id !== id) return
      clearTimeout(unreachable)
      if (data.answer) finish(data.answer)
    }
    channel.postMessage({ id, directory, order })
  })
}
