// Telling the user. No notice ever goes into a request.
import type { Notice } from "./wire.ts"

export type Notify = (notice: Notice) => void

const object = { type: "object" }

/** How OpenCode 2's TUI half reaches the server half. */
export const RPC = {
  id: "secateur",
  methods: { take: { input: object, output: object }, run: { input: object, output: object } },
  events: { posted: { schema: object } },
}

/** The same for OpenCode 1, whose halves are threads of one process. */
export const CHANNEL = "secateur"

export const warning = (text: string): Notice => ({ text, warning: true })

export const toastOf = ({ text, warning }: Notice) => ({
  title: "Secateur",
  message: text,
  variant: warning ? "warning" : "info",
  duration: warning ? 15_000 : 3_000 + 20 * text.length,
})

/** Shows each distinct warning once, and never fails. */
export function notifier(show: (notice: Notice) => Promise<unknown>): Notify {
  const shown = new Set<string>()
  return (notice) => {
    if (shown.has(notice.text)) return
    if (notice.warning) shown.add(notice.text)
    show(notice).catch(() => {})
  }
}

/** A hook that throws fails the user's turn. */
export function guarded<A extends unknown[]>(notify: Notify, hook: (...args: A) => Promise<void>) {
  return (...args: A) => hook(...args).catch((error) => notify(warning(`A request went out unmanaged: ${error}`)))
}
