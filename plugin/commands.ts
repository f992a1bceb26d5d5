// Runs a `/context` command, and does for it what only a host can.
import type { Engine } from "./engine.ts"
import { ALIASES, type Fork, SCANS } from "./wire.ts"

export type Actions = {
  /** One model call that leaves no trace in the session. */
  draft(session: string, prompt: string, model: { providerID: string; id: string }): Promise<string>
  resume(session: string, cue: string): Promise<unknown>
  /** Returns the new session's id. OpenCode 2 lets only its terminal fork. */
  fork?(fork: Fork): Promise<string>
}

/** What a screen sends to the server half. */
export type Order = { session: string | null; line: string; confirmed: boolean }
export type Answer = { kind: "done" | "failed" | "confirm"; text: string }

/** On OpenCode 1, a hidden agent without tools, for side calls. */
export const DRAFTER = "secateur"

const CONTEXT = { name: "context", description: "See and steer the context; /context help lists how" }

/** `hostHas` are names that the host has taken. */
export const slashCommands = (...hostHas: string[]) =>
  [CONTEXT, ...ALIASES].filter(({ name }) => !hostHas.includes(name))

export const lineOf = (name: string, text = "") => (name === CONTEXT.name ? text : `${name} ${text}`).trim()

export const verbOf = (line: string) => line.split(/\s+/).find((word) => !word.startsWith("-")) ?? ""

export function modelOf(name: string) {
  const [providerID = "", ...id] = name.split("/")
  return { providerID, id: id.join("/") }
}

export async function runCommand(
  engine: Engine,
  actions: Actions,
  { session, line, confirmed }: Order,
): Promise<Answer> {
  const call = (line: string, draft: string | null) =>
    engine[SCANS.includes(verbOf(line)) ? "callAside" : "call"]("command", {
      session,
      line,
      confirmed,
      draft,
      now: Date.now(),
    })
  try {
    let step = await call(line, null)
    if (step.kind === "draft")
      step = await call(step.line, await actions.draft(session ?? "", step.prompt, modelOf(step.model)))
    if (step.kind === "fork") {
      if (!actions.fork) throw new Error("Only OpenCode's terminal can fork a session here; type /branch NAME there.")
      step = await call(step.line, await actions.fork(step))
    }
    if (step.kind === "resume") await actions.resume(session ?? "", step.cue)
    if (step.kind === "confirm") return { kind: "confirm", text: step.question }
    return { kind: "done", text: step.kind === "done" ? step.text : "Resumed." }
  } catch (error) {
    return { kind: "failed", text: error instanceof Error ? error.message : JSON.stringify(error) }
  }
}

/** For a client that cannot ask. */
export const asText = ({ kind, text }: Answer) => (kind === "confirm" ? `${text} Add --yes to confirm.` : text)

/** What a screen can do. */
export type Screen = {
  send(order: Order): Promise<Answer>
  confirm(question: string): Promise<boolean | undefined>
  toast(message: string, variant: "info" | "warning" | "error"): void
  page(title: string, text: string): void
}

const SLOW_MS = 400
const LONGEST_TOAST = 200

export async function runOnScreen(screen: Screen, session: string | null, line: string) {
  const send = (confirmed: boolean) => {
    const slow = setTimeout(() => screen.toast("Working on it…", "info"), SLOW_MS)
    const sent = screen
      .send({ session, line, confirmed })
      .catch((error): Answer => ({ kind: "failed", text: `${error?.message ?? error}` }))
    return sent.finally(() => clearTimeout(slow))
  }
  let answer = await send(false)
  if (answer.kind === "confirm") {
    if (!(await screen.confirm(answer.text))) return
    answer = await send(true)
  }
  show(screen, line, answer)
}

export function show(screen: Screen, line: string, answer: Answer) {
  const isBrief = answer.text.length <= LONGEST_TOAST && answer.text.split("\n").length <= 2 && !line.startsWith("btw")
  if (isBrief) screen.toast(answer.text, answer.kind === "failed" ? "error" : "info")
  else screen.page(`Secateur: ${line.split(" ").slice(0, 2).join(" ") || "status"}`, answer.text)
}
