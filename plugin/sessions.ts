// Tells the engine what is new in each session, and applies what it answers.
import { type Actions, asText, runCommand } from "./commands.ts"
import { bounded, Death, type Engine, Refusal } from "./engine.ts"
import { withoutEngine } from "./fallback.ts"
import type { Notify } from "./notices.ts"
import { apply, type Placed, place, type Shapes } from "./patch.ts"
import { type Feed, type Open, type Opened, type Render, STALE, STUB_OPENING, WRITING_TOOLS } from "./wire.ts"

/** Long histories go in pieces that fit a pipe's buffer, so that the engine reads one while the next is written. */
const BATCH = 40
const BATCH_CHARS = 8_000_000
/** No provider takes a request of this size, and in any script it fits the engine's longest line. */
const MAX_MESSAGE_CHARS = 64_000_000
const TRIES = 8
const MAX_MIRRORS = 32

export type Request = Pick<Render, "model" | "prefix" | "prefixChars" | "lastRequest"> & {
  system?: string[]
  /** Ends the turn, on a host that would otherwise retry for ever. */
  giveUp?(): Promise<unknown>
}
export type Family = Pick<Open, "parent" | "forkOf">

/** What the engine has been told of the host's list. */
type Mirror = { ids: string[]; fingerprints: Map<number, number>; placed: Placed; systemChars?: number }

const UNPATCHED: Placed = { patch: { through: null, entries: [] }, from: 0, keptAt: [] }

export class Sessions<M> {
  private mirrors = new Map<string, Mirror>()
  /** The jobs that each session has run, until the engine has taken them off its queue. */
  private doneJobs = new Map<string, string[]>()

  constructor(
    private engine: Engine,
    private shapes: Shapes<M>,
    private familyOf: (session: string) => Promise<Family>,
    private actions: Actions,
    private notify: Notify,
  ) {}

  /** The messages to send, or undefined to send the list as it is. */
  async render(session: string, list: M[], request: Request): Promise<M[] | undefined> {
    try {
      return apply(this.shapes, await this.retrying(() => this.advance(session, list, request)), list)
    } catch (error) {
      this.engine.report(error)
      return withoutEngine(this.shapes, session, list, request.model)
    }
  }

  /** Archives what the host is about to compact. Without the engine there is no summary. */
  async compact(session: string, list: M[], request: Request): Promise<{ messages?: M[]; summary?: string }> {
    this.mirrors.delete(session)
    try {
      const ids = list.map(this.shapes.id)
      const { patch, summary } = await this.retrying(async () => {
        const { keep, refresh, unmanaged } = await this.open(session, ids, true)
        if (unmanaged) return { patch: UNPATCHED.patch, summary: undefined }
        return this.engine.call("compact", await this.describe(session, list, keep, refresh, request))
      })
      const placed = place(patch, ids)
      return { messages: placed && apply(this.shapes, placed, list), summary }
    } catch (error) {
      this.engine.report(error)
      return { messages: withoutEngine(this.shapes, session, list, request.model) }
    }
  }

  async useTool(session: string, tool: string, args: unknown) {
    const call = () => this.engine.call("tool", { session, tool, arguments: args ?? {}, now: Date.now() })
    // An engine can end between storing a change and answering, so only what changes nothing is sent again.
    const reply = await (tool === "recall" ? this.retrying(call) : call()).catch((error) => {
      throw error instanceof Death ? new Error(`${error.message}. Check whether this call took effect.`) : error
    })
    for (const notice of reply.notices) this.notify(notice)
    return reply
  }

  /** Throws if the call would write one of our stubs into a file. Without the engine, it may run. */
  async guard(session: string, tool: string, args: unknown) {
    if (!WRITING_TOOLS.includes(tool) || !JSON.stringify(args)?.includes(STUB_OPENING)) return
    const refusal = await bounded(this.engine.call("guard", { session, tool, arguments: args, now: Date.now() }))
    if (refusal) throw new Error(refusal)
  }

  /** If the engine cannot be told, it learns of the deletion from the host's database. */
  async forget(session: string) {
    this.mirrors.delete(session)
    await bounded(this.engine.call("forget", { session }))
  }

  private async advance(session: string, list: M[], request: Request): Promise<Placed> {
    const { id, fingerprint } = this.shapes
    let mirror = this.mirrors.get(session)
    this.mirrors.delete(session)
    // The folded part of the history is checked by its two ends alone.
    const holds = (at: number) => at < list.length && id(list[at] as M) === mirror?.ids[at]
    if (mirror && !(holds(0) && holds(Math.max(mirror.placed.from - 1, 0)))) mirror = undefined

    let keep: number
    let changed: number[]
    if (mirror) {
      const { fingerprints, placed } = mirror
      keep = placed.from
      while (holds(keep)) keep++
      changed = [...placed.keptAt, ...range(placed.from, keep)].filter(
        (at) => fingerprints.get(at) !== fingerprint(list[at] as M),
      )
      mirror.ids.length = keep
      for (const message of list.slice(keep)) mirror.ids.push(id(message))
    } else {
      const ids = list.map(id)
      const opened = await this.open(session, ids, false)
      if (opened.unmanaged) return UNPATCHED
      ;({ keep, refresh: changed } = opened)
      mirror = { ids, fingerprints: new Map(), placed: UNPATCHED }
    }

    const systemChars = request.system?.reduce((sum, text) => sum + text.length, 0)
    const system = systemChars === mirror.systemChars ? undefined : request.system
    mirror.systemChars = systemChars
    const { patch, hopeless, notices } = await this.engine.call(
      "render",
      await this.describe(session, list, keep, changed, { ...request, system }),
    )
    for (const notice of notices) this.notify(notice)
    if (hopeless) await request.giveUp?.()
    const placed = patch ? place(patch, mirror.ids) : mirror.placed
    if (!placed) throw new Error("the engine's patch does not fit the host's messages")
    const isShown = (at: number) => at >= placed.from || placed.keptAt.includes(at)
    if (patch) for (const at of mirror.fingerprints.keys()) if (!isShown(at)) mirror.fingerprints.delete(at)
    for (const at of [...changed, ...range(keep, list.length)])
      if (isShown(at)) mirror.fingerprints.set(at, fingerprint(list[at] as M))

    mirror.placed = placed
    remember(this.mirrors, session, mirror, MAX_MIRRORS)
    return placed
  }

  private async open(session: string, ids: string[], compacting: boolean): Promise<Opened> {
    const family = await this.familyOf(session)
    const done = this.doneJobs.get(session) ?? []
    const opened = await this.engine.call("open", { session, ...family, ids, compacting, done, now: Date.now() })
    this.doneJobs.delete(session)
    if (!opened.jobs.length) return opened
    this.doneJobs.set(session, done)
    for (const line of opened.jobs) {
      const run = () => runCommand(this.engine, this.actions, { session, line, confirmed: false })
      const answer = await run().then((answer) => (answer.kind === "failed" && this.engine.hasDied ? run() : answer))
      done.push(line)
      this.notify({ text: asText(answer), warning: answer.kind === "failed" })
    }
    return this.open(session, ids, compacting)
  }

  /** Feeds the engine all but the last batch of what it lacks, and returns the call that carries that one. */
  private async describe(
    session: string,
    list: M[],
    keep: number,
    changed: number[],
    request: Request,
  ): Promise<Render> {
    let messages: Feed["messages"] = []
    let chars = 0
    let inFlight: Promise<unknown> | undefined
    for (const at of changed.concat(range(keep, list.length))) {
      const message = this.shapes.slim(list[at] as M)
      const size = charsIn(message)
      if (size > MAX_MESSAGE_CHARS) throw new Error("a message has more than 64 million characters")
      if (messages.length === BATCH || chars + size > BATCH_CHARS) {
        const next = this.engine.call("feed", { session, messages })
        // If the earlier one fails, this one does too, with nobody waiting for it.
        next.catch(() => {})
        await inFlight
        inFlight = next
        messages = []
        chars = 0
      }
      messages.push([at, message])
      chars += size
    }
    if (inFlight) await inFlight
    return {
      feed: { session, messages },
      keep,
      length: list.length,
      now: Date.now(),
      ...request,
      system: request.system ?? null,
    }
  }

  /** A restarted engine, or one that another process has overtaken, needs the session opened again. */
  private async retrying<T>(work: () => Promise<T>, tries = TRIES): Promise<T> {
    try {
      return await work()
    } catch (error) {
      const mayPass = error instanceof Death || (error instanceof Refusal && error.code === STALE)
      if (!mayPass || tries <= 1) throw error
      return this.retrying(work, tries - 1)
    }
  }
}

function charsIn(value: unknown): number {
  if (typeof value === "string") return value.length
  if (typeof value !== "object" || value === null) return 0
  let chars = 0
  for (const key in value) chars += charsIn((value as Record<string, unknown>)[key])
  return chars
}

/** Sets `key`, and lets the oldest entry go once there are more than `most`. */
export function remember<V>(map: Map<string, V>, key: string, value: V, most: number) {
  map.set(key, value)
  if (map.size > most) map.delete(map.keys().next().value as string)
}

function range(start: number, end: number): number[] {
  const numbers: number[] = []
  for (let n = start; n < end; n++) numbers.push(n)
  return numbers
}
