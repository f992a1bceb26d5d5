// The TUI half. OpenCode 2 gives the server half no way to show a notice, so this one does.
import { NOTICES_RPC } from "./notices.ts"

type Context = {
  client?: {
    rpc(definition: unknown): {
      take(input: object): Promise<{ messages: string[] }>
      events: { on(name: string, listener: () => void): unknown }
    }
  }
  ui: { toast: { show(toast: { title: string; message: string; variant: string; duration: number }): void } }
}

async function setup({ client, ui }: Context) {
  const server = client?.rpc(NOTICES_RPC)
  if (!server) return
  const collect = async () => {
    const { messages } = await server.take({}).catch(() => ({ messages: [] }))
    if (messages.length)
      ui.toast.show({ title: "Secateur", message: messages.join("\n"), variant: "warning", duration: 15_000 })
  }
  server.events.on("posted", collect)
  void collect()
}

export default { id: "secateur", setup, tui: async () => {} }
