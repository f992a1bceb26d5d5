// Reads a request as the stand-in hosts return it, with one string for each block.
import { expect } from "bun:test"
import type { Chat, Host } from "./hosts.ts"

const POINTER = /^result \[secateur: exactly the same result.*; recall (m[\d.]+)\]/
const LOOP_NOTE = /\n\n\[secateur: .*has now failed[\s\S]*/

export const checkpointOf = (blocks: string[]) => blocks.find((block) => block.includes("<secateur-checkpoint>"))
export const extend = (blocks: string[], earlier: string[]) => earlier.every((block, at) => block === blocks[at])
export const isPointer = (block: string) => POINTER.test(block)
export const hasLoopNote = (block: string) => LOOP_NOTE.test(block)
export const withoutLoopNote = (block: string) => block.replace(LOOP_NOTE, "")

/** The text of a part, without the heading of its page. */
export async function recalled(host: Host, chat: Chat, handle: string): Promise<string> {
  return (await host.recall(chat, { handle, limit: 40_000 })).replace(/^.*\n/, "")
}

/** Each pointer from block `from` on has a whole copy of its own result above it. */
export async function expectPointersToLead(host: Host, chat: Chat, blocks: string[], from = 0) {
  for (const [at, block] of blocks.entries()) {
    const handle = at >= from && block.match(POINTER)?.[1]
    if (!handle) continue
    const copy = `result ${await recalled(host, chat, handle)}`
    expect(blocks.slice(0, at).includes(copy), `${handle} points to a result that is not above it`).toBe(true)
  }
}
