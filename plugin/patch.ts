// Applies the engine's patch to the host's own objects.
import type { Feed, Keep, Patch } from "./wire.ts"

/** What the plugin needs to know of a host's messages. */
export interface Shapes<M> {
  id(message: M): string
  /** Changes when anything that is sent does. It is worked out on every request, so it only counts lengths. */
  fingerprint(message: M): number
  /** What the engine is sent. */
  slim(message: M): Feed["messages"][number][1]
  edit(message: M, keep: Keep): M
  /** Takes in messages that the engine built. */
  adopt(inserted: unknown[]): M
  isUser(message: M): boolean
}

/** A patch with the positions of the messages that it names. */
export type Placed = { patch: Patch; from: number; keptAt: number[] }

/** Undefined if the patch was made for a history that this list is not. */
export function place(patch: Patch, ids: string[]): Placed | undefined {
  const from = patch.through === null ? 0 : ids.lastIndexOf(patch.through) + 1
  if (patch.through !== null && from === 0) return undefined
  const keptAt: number[] = []
  for (const entry of patch.entries) {
    if ("insert" in entry) continue
    const at = ids.indexOf(entry.id, keptAt.at(-1))
    if (at < 0) return undefined
    keptAt.push(at)
  }
  return { patch, from, keptAt }
}

/** Undefined if there is nothing to change. */
export function apply<M>(shapes: Shapes<M>, { patch, from, keptAt }: Placed, list: M[]): M[] | undefined {
  if (from === 0 && patch.entries.length === 0) return undefined
  let kept = 0
  const head = patch.entries.map((entry) =>
    // The host and other plugins may edit what they are given, and the patch has to last.
    "insert" in entry
      ? shapes.adopt(structuredClone(entry.insert))
      : shapes.edit(list[keptAt[kept++] as number] as M, entry),
  )
  return head.concat(list.slice(from))
}

/** The metadata of a step's other parts refers to its reasoning, and is refused without that. */
export const losesReasoning = (parts: { type: string }[], { covers }: Keep) =>
  covers.some(([at, stub]) => stub === null && parts[at]?.type === "reasoning")

export const mix = (fingerprint: number, value = -1) => (Math.imul(fingerprint, 31) + value) | 0
