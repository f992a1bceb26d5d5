// Telling the user. No notice ever goes into a request.

/** How OpenCode 2's TUI half collects notices from the server half. */
export const NOTICES_RPC = {
  id: "secateur",
  methods: { take: { input: { type: "object" }, output: { type: "object" } } },
  events: { posted: { schema: { type: "object" } } },
}

/** Shows each distinct message once, and never fails. */
export function once(show: (message: string) => Promise<unknown>) {
  const shown = new Set<string>()
  return (message: string) => {
    if (shown.has(message)) return
    shown.add(message)
    show(message).catch(() => {})
  }
}

/** A hook that throws fails the user's turn. */
export function guarded<A extends unknown[]>(notify: (message: string) => void, hook: (...args: A) => Promise<void>) {
  return (...args: A) => hook(...args).catch((error) => notify(`A request went out unmanaged: ${error}`))
}
