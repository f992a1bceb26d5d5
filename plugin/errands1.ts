// What both halves have OpenCode 1 do for a command.
import { DRAFTER } from "./commands.ts"
import type { Fork } from "./wire.ts"

type Reply<T> = Promise<{ data?: T }>
type At = { sessionID: string }
export type Drafted = { info: { error?: { data?: { message?: string } } }; parts: { type: string; text?: string }[] }

/** In the shape of the terminal's client. */
export type SessionApi = {
  fork(request: At & { messageID?: string }): Reply<{ id: string }>
  update(request: At & { title: string }): Reply<unknown>
  create(request: { parentID: string; title: string }): Reply<{ id: string }>
  prompt(request: At & { agent: string; model: object; parts: object[] }): Reply<Drafted>
  delete(request: At): Reply<unknown>
}

export async function fork(api: SessionApi, { session, before, title }: Fork): Promise<string> {
  const { data } = await api.fork({ sessionID: session, messageID: before ?? undefined })
  if (!data) throw new Error("OpenCode did not fork the session.")
  await api.update({ sessionID: data.id, title })
  return data.id
}

/** In a session of its own, which is deleted afterwards. `onStart` gets its id, and may throw to cancel. */
export async function draft(
  api: SessionApi,
  parentID: string,
  text: string,
  { providerID, id: modelID }: { providerID: string; id: string },
  onStart?: (sessionID: string) => void,
): Promise<string> {
  const sessionID = (await api.create({ parentID, title: "Secateur" })).data?.id
  if (!sessionID) throw new Error("OpenCode did not start a session for the model call.")
  try {
    onStart?.(sessionID)
    const parts = [{ type: "text", text }]
    const { data } = await api.prompt({ sessionID, agent: DRAFTER, model: { providerID, modelID }, parts })
    if (!data || data.info.error)
      throw new Error(`${providerID}/${modelID} failed: ${data?.info.error?.data?.message ?? "no answer"}`)
    return data.parts.map((part) => (part.type === "text" ? part.text : "")).join("")
  } finally {
    await api.delete({ sessionID })
  }
}
