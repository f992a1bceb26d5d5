import { expect, test } from "bun:test"
import { readFileSync } from "node:fs"
import { type Block, blocksOf, occurrences, type Prompt } from "../provider/prompt.ts"
import { CHECKPOINT_TAG, checkpointOf, historyTokens, prefixBreaks, STUB_PREFIX } from "../support/view.ts"
import { IMAGE } from "../support/work.ts"
import { type LongSession, NESTED_RULE, OPEN_TODO, USER_WORDS } from "./fixture.ts"

const TAIL_STEPS = 5
const MAX_REWRITES = 8

/** What the opening turns sent. These tests come first, while `status` knows of no later rewrite. */
export function foldingTests(long: () => LongSession): void {
  test("the model gets every result and the image, and its edits land", () => {
    const { opening, rig } = long()
    const arrived = (text: string, kind: Block["kind"]) => opening.some((prompt) => occurrences(prompt, text, kind))
    expect(opening.length).toBeGreaterThan(60)
    expect(rig.work.files.filter((file) => !arrived(file.line, "result"))).toEqual([])
    expect(arrived(IMAGE, "image")).toBe(true)
    for (const path of rig.work.editedPaths) expect(readFileSync(path, "utf8")).toContain("State: closed")
  })

  test("adds the recall tool, whose arguments are optional, and no system text", () => {
    const { tools, system } = long().opening[0] as Prompt
    const schema = tools.find((tool) => tool.name === "recall")?.schema as { properties: object; required?: string[] }
    expect(Object.keys(schema?.properties ?? {}).sort()).toEqual(["handle", "limit", "offset", "outline", "query"])
    expect(schema.required ?? []).toEqual([])
    expect(system.join("\n")).not.toMatch(/secateur/i)
  })

  test("rewrites a few times, as status reports, and otherwise extends the previous request", () => {
    const { opening, rig, session } = long()
    const breaks = prefixBreaks(opening)
    expect(breaks.length, breaks.join("\n")).toBeWithin(1, MAX_REWRITES + 1)
    const { rewrites } = rig.secateur.status(session.id)
    expect(rewrites, breaks.join("\n")).toHaveLength(breaks.length)
    for (const { reason } of rewrites) expect(reason).not.toBeEmpty()
  })

  test("keeps the prompt far smaller than the raw history", () => {
    const { opening } = long()
    const raw = historyTokens([...originals(opening).values()])
    const sent = opening.slice(-20).map(({ blocks }) => historyTokens(blocks))
    expect(sent.reduce((sum, tokens) => sum + tokens) / sent.length).toBeLessThan(raw / 2)
  })

  test("puts one checkpoint, with handles, after the first prompt", () => {
    const last = long().opening.at(-1) as Prompt
    expect(last.blocks[0]?.text).toStartWith(USER_WORDS[0])
    expect(occurrences(last, CHECKPOINT_TAG)).toBe(1)
    expect(checkpointOf(last)).toMatch(/\bm\d+\.\d+\b/)
  })

  test("sends a call exactly or not at all, and a result exactly or as a stub", () => {
    const { opening } = long()
    const original = originals(opening)
    const altered = opening
      .flatMap(toolBlocks)
      .filter((block) => block.text !== original.get(keyOf(block))?.text)
      .filter((block) => block.kind === "call" || !block.text.startsWith(STUB_PREFIX))
    expect(altered).toEqual([])
  })

  test("leaves the newest five steps untouched", () => {
    const { opening, rig } = long()
    const original = originals(opening)
    for (const [index, prompt] of opening.entries()) {
      const tail = rig.provider.exchanges.slice(Math.max(0, index - TAIL_STEPS), index)
      const ids = tail.flatMap(({ answer }) => answer?.calls.map((call) => call.id) ?? [])
      const texts = (blocks: Block[]) =>
        blocks.filter(({ callId = "" }) => ids.includes(callId)).map(({ text }) => text)
      expect(texts(prompt.blocks), `request ${index}`).toEqual(texts([...original.values()]))
      for (const { answer } of tail) {
        if (answer?.thinking)
          expect(blocksOf(prompt, "thinking").map(({ text }) => text)).toContain(answer.thinking.text)
      }
    }
  })

  test("keeps the user's words, the open todo and a nested rule, once each", () => {
    const copies: Record<string, (prompt: Prompt) => number> = {
      ...Object.fromEntries(USER_WORDS.map((words) => [words, (prompt: Prompt) => occurrences(prompt, words)])),
      [NESTED_RULE]: (prompt) => occurrences(prompt, NESTED_RULE),
      // While the call that set the list is there, its result may echo it.
      [OPEN_TODO]: (prompt) => occurrences(prompt, OPEN_TODO) - occurrences(prompt, OPEN_TODO, "result"),
    }
    for (const [text, count] of Object.entries(copies)) {
      expect(long().opening.map(count).join(""), `copies in each request of: ${text}`).toMatch(/^0*1+$/)
    }
  })
}

function toolBlocks({ blocks }: Prompt): Block[] {
  return blocks.filter((block) => block.callId)
}

function keyOf({ kind, callId }: Block): string {
  return `${kind} ${callId}`
}

/** Every call and result as it was first sent. */
function originals(prompts: Prompt[]): Map<string, Block> {
  const first = new Map<string, Block>()
  for (const block of prompts.flatMap(toolBlocks)) {
    if (!first.has(keyOf(block))) first.set(keyOf(block), block)
  }
  return first
}
