// What goes out when the engine cannot say. This is the only policy in the plugin.
import { readFileSync } from "node:fs"
import { homedir } from "node:os"
import { join } from "node:path"
import { apply, place, type Shapes } from "./patch.ts"
import type { HostModel, Patch } from "./wire.ts"

const ASSUMED_WINDOW = 128_000
/** Leaves room for the system prompt and the reply. JSON's own marks make a token about this long. */
const CHARS_PER_WINDOW_TOKEN = 3
const MEDIUM_CHARS = 6_000

function storedPatch(session: string): Patch | undefined {
  const data = process.env.XDG_DATA_HOME || join(homedir(), ".local", "share")
  try {
    return JSON.parse(readFileSync(join(data, "secateur", "patches", `${session.replace(/\W/g, "-")}.json`), "utf8"))
  } catch {
    return undefined
  }
}

/** The last rewrite plus what is new, cut to the window if it has to be. Undefined leaves the list as it is. */
export function withoutEngine<M>(shapes: Shapes<M>, session: string, list: M[], model?: HostModel): M[] | undefined {
  const patch = storedPatch(session)
  const placed = patch && place(patch, list.map(shapes.id))
  const patched = placed && apply(shapes, placed, list)
  return fit(shapes, patched ?? list, model) ?? patched
}

/** The last user message and the newest whole steps that fit, or undefined if everything does. */
function fit<M>(shapes: Shapes<M>, list: M[], model?: HostModel): M[] | undefined {
  const shorten = (_: string, value: unknown) =>
    typeof value === "string" && value.length > MEDIUM_CHARS && /^(data:|[\w+/]{1000})/.test(value)
      ? value.slice(0, MEDIUM_CHARS)
      : value
  const size = (message: M) => JSON.stringify(shapes.slim(message), shorten).length
  const prompt = list.findLastIndex(shapes.isUser)
  if (prompt < 0) return undefined
  let room = (model?.limit?.input || model?.limit?.context || ASSUMED_WINDOW) * CHARS_PER_WINDOW_TOKEN
  room -= size(list[prompt] as M)
  let start = list.length
  for (; start > 0; start--) {
    if (start - 1 !== prompt) room -= size(list[start - 1] as M)
    if (room < 0) break
  }
  if (start === 0) return undefined
  if (start > prompt) return [list[prompt] as M, ...list.slice(start)]
  return list.slice(list.findIndex((message, at) => at >= start && shapes.isUser(message)))
}
