// Notices and commands in OpenCode 2's terminal, where the server half can show nothing.
import type { Renderer } from "@opentui/core"
import { type Answer, lineOf, type Order, runOnScreen, type Screen, slashCommands } from "./commands.ts"
import { RPC, toastOf } from "./notices.ts"
import { page } from "./page.ts"
import type { Notice } from "./wire.ts"

type At = { location: unknown }
type Context = {
  location: unknown
  renderer: Renderer
  theme?: { text?: { base?: unknown; muted?: unknown } }
  client?: {
    rpc(definition: unknown): {
      take(input: object, at: At): Promise<{ notices: Notice[] }>
      run(order: Order, at: At): Promise<Answer>
      events: { on(name: string, listener: () => void): unknown }
    }
  }
  keymap: { layer(layer: () => unknown): void }
  ui: {
    router: { current(): { sessionID?: string } }
    toast: { show(toast: { title: string; message: string; variant: string; duration: number }): void }
    dialog: {
      show(render: () => unknown): void
      set(options: { size: string }): void
      confirm(options: { title: string; message: string }): Promise<boolean | undefined>
    }
  }
}

export async function setup(context: Context) {
  const { client, ui } = context
  const server = client?.rpc(RPC)
  if (!server) return
  const at = () => ({ location: context.location })

  const collect = async () => {
    const { notices } = await server.take({}, at()).catch(() => ({ notices: [] as Notice[] }))
    const text = notices.map((notice) => notice.text).join("\n")
    if (text) ui.toast.show(toastOf({ text, warning: notices.some((notice) => notice.warning) }))
  }
  server.events.on("posted", collect)
  void collect()

  const screen: Screen = {
    send: (order) => server.run(order, at()),
    toast: (message, variant) => ui.toast.show({ title: "Secateur", message, variant, duration: 6_000 }),
    confirm: (message) => ui.dialog.confirm({ title: "Secateur", message }),
    page(title, text) {
      ui.dialog.show(() =>
        page(context.renderer, title, text, { text: context.theme?.text?.base, muted: context.theme?.text?.muted }),
      )
      ui.dialog.set({ size: "xlarge" })
    },
  }
  const commands = slashCommands("btw").map(({ name, description }) => ({
    id: `secateur.${name}`,
    title: description,
    slash: { name, arguments: true },
    run: (text?: string) => void runOnScreen(screen, ui.router.current().sessionID ?? null, lineOf(name, text)),
  }))
  context.keymap.layer(() => ({ mode: "global", commands }))
}
