// What goes out when the engine cannot say. This is the only policy in the plugin.
import { readFileSync } from "node:fs"
import { homedir } from "node:os"
import { join } from "node:path"
import { apply, place, type Shapes } from "./patch.ts"
import type { HostModel, Limit } from "./wire.ts"

const ASSUMED_WINDOW = 128_000
/** Both hosts leave at most this many tokens for the reply. */
const LONGEST_REPLY = 32_000
/** Holds for JSON, code and CJK text. English takes about four. */
const BYTES_PER_TOKEN = 3
/** The host's system prompt and tools. */
const PREFIX_BYTES = 33_000
const MEDIUM_CHARS = 6_000

function withStoredPatch<M>(shapes: Shapes<M>, session: string, list: M[]): M[] | undefined {
  const data = process.env.XDG_DATA_HOME || join(homedir(), ".local", "share")
  try {
    const file = join(data, "secateur", "patches", `${session.replace(/\W/g, "-")}.json`)
    const placed = place(JSON.parse(readFileSync(file, "utf8")), list.map(shapes.id))
    return placed && apply(shapes, placed, list)
  } catch {
    return undefined
  }
}

/** The last rewrite plus what is new, cut to the window if it has to be. Undefined leaves the list as it is. */
export function withoutEngine<M>(shapes: Shapes<M>, session: string, list: M[], model?: HostModel): M[] | undefined {
  const patched = withStoredPatch(shapes, session, list)
  return fit(shapes, patched ?? list, roomIn(model?.limit)) ?? patched
}

/** The bytes of history that a model takes. */
function roomIn({ context, input, output }: Limit = {}): number {
  const window = input || context || ASSUMED_WINDOW
  const reply = Math.min(output || LONGEST_REPLY, LONGEST_REPLY, window / 4)
  return Math.max((window - reply) * BYTES_PER_TOKEN - PREFIX_BYTES, window)
}

/** The last user message and the newest whole steps that fit, or undefined if everything does. */
function fit<M>(shapes: Shapes<M>, list: M[], room: number): M[] | undefined {
  const shorten = (_: string, value: unknown) =>
    typeof value === "string" && value.length > MEDIUM_CHARS && /^(data:|[\w+/]{1000})/.test(value)
      ? value.slice(0, MEDIUM_CHARS)
      : value
  const prompt = list.findLastIndex(shapes.isUser)
  if (prompt < 0) return undefined
  const sizes = list.map((message) => Buffer.byteLength(JSON.stringify(shapes.slim(message), shorten)))
  // Each time the history fills the room, half of it goes. A start that moved with every step would never be cached.
  let start = 0
  let used = 0
  for (const [end, size] of sizes.entries()) {
    used += size
    // The newest step stays whatever its size, or the model would take it again and again.
    if (used > room) for (; used > room / 2 && start < end; start++) used -= start === prompt ? 0 : (sizes[start] ?? 0)
  }
  if (start === 0) return undefined
  if (start > prompt) return [list[prompt] as M, ...list.slice(start)]
  return list.slice(list.findIndex((message, at) => at >= start && shapes.isUser(message)))
}
