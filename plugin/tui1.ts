// Commands in OpenCode 1's terminal. The host would send them to the model, so they are taken from the prompt first.
import type { Renderer } from "@opentui/core"
import { type Answer, lineOf, type Order, runOnScreen, type Screen, slashCommands } from "./commands.ts"
import { CHANNEL } from "./notices.ts"
import { page } from "./page.ts"

/** The server half acknowledges an order at once, unless it is in another process or switched off. */
const ACKNOWLEDGEMENT_MS = 2_000
const UNREACHABLE =
  "Secateur is switched off, or runs in another process. Use `secateur` in a shell on the server's machine."

type Editor = { plainText?: string; setText(text: string): void }
type Api = {
  renderer: Renderer & { currentFocusedEditor?: Editor; currentFocusedRenderable?: Editor }
  route: { current: { params?: { sessionID?: string } } }
  state: { path: { directory: string } }
  theme: { current: { text: unknown; textMuted: unknown } }
  lifecycle: { onDispose(dispose: () => void): void }
  keymap: {
    intercept(
      kind: "key",
      handle: (key: {
        event: { name: string; shift?: boolean; ctrl?: boolean; meta?: boolean }
        consume(): void
      }) => void,
      options: { priority: number },
    ): () => void
  }
  ui: {
    toast(toast: { title: string; message: string; variant: string; duration: number }): void
    DialogConfirm(props: { title: string; message: string; onConfirm(): void; onCancel(): void }): unknown
    dialog: { open: boolean; replace(render: () => unknown, onClose?: () => void): void; setSize(size: string): void }
  }
}

export async function tui(api: Api) {
  const { renderer, ui } = api
  const send = (order: Order) =>
    new Promise<Answer>((resolve) => {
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
      channel.postMessage({ id, directory: api.state.path.directory, order })
    })

  const screen: Screen = {
    send,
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
      ui.dialog.replace(() =>
        page(renderer, title, text, { text: api.theme.current.text, muted: api.theme.current.textMuted }),
      )
      ui.dialog.setSize("xlarge")
    },
  }

  const takeCommand: Parameters<Api["keymap"]["intercept"]>[1] = ({ event, consume }) => {
    if (event.name !== "return" || event.shift || event.ctrl || event.meta || ui.dialog.open) return
    const editor = renderer.currentFocusedEditor ?? renderer.currentFocusedRenderable
    const [, name = "", text] = editor?.plainText?.match(/^\/(\S+)(?:\s+([\s\S]*))?$/) ?? []
    if (!slashCommands().some((command) => command.name === name)) return
    consume()
    editor?.setText("")
    void runOnScreen(screen, api.route.current.params?.sessionID ?? null, lineOf(name, text))
  }
  api.lifecycle.onDispose(api.keymap.intercept("key", takeCommand, { priority: 10_000 }))
}
