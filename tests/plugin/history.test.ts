// The plugin and the real engine, under random sequences of what a host can do to a history.
import { afterAll, describe, expect, setSystemTime, test } from "bun:test"
import { type Pick, random, seeds } from "../random.ts"
import { useScratchHome } from "./home.ts"
import { type Chat, type Host, opencode1, opencode2, type Row, WINDOW } from "./hosts.ts"
import {
  checkpointOf,
  expectPointersToLead,
  extend,
  hasLoopNote,
  isPointer,
  recalled,
  withoutLoopNote,
} from "./requests.ts"

useScratchHome()

const tokensOf = (blocks: string[]) => 3_000 + Math.round(blocks.join("").length / 4)

function isSubsequence(some: string[], all: string[]) {
  let next = 0
  for (const item of all) if (item === some[next]) next++
  return next === some.length
}

const ridersSeen = new Set<string>()
afterAll(() => expect([...ridersSeen].sort()).toEqual(["loop note", "pointer"]))

class World {
  chat: Chat = { id: "ses_0", rows: [] }
  /** What was sent when the history had so many rows. */
  sent = new Map<number, string[]>()
  serial = 0
  now = Date.UTC(2027, 0, 5, 12)

  constructor(
    public host: Host,
    readonly pick: Pick,
  ) {}

  add(row: object) {
    this.now += 1_000
    this.chat.rows.push({ id: `msg_${++this.serial}`, time: this.now, ...row } as Row)
  }

  async request(): Promise<string[]> {
    setSystemTime(this.now)
    const blocks = await this.host.request(this.chat)
    const { rows } = this.chat
    const previous = this.sent.get(Math.max(...this.sent.keys())) ?? []
    const compacted = rows.slice(Math.max(0, ...this.sent.keys())).some((row) => row.kind === "compaction")
    if (checkpointOf(blocks) === checkpointOf(previous) && !compacted)
      expect(blocks.slice(0, previous.length)).toEqual(previous)
    this.sent.set(rows.length, blocks)

    expect(tokensOf(blocks)).toBeLessThan(WINDOW)
    expect(blocks[0]).toBe(`user ${rows[0].text}`)
    const count = (kind: string) => blocks.filter((block) => block.startsWith(kind)).length
    expect(count("call")).toBe(count("result"))
    const shown = blocks.filter((block) => block.startsWith("result")).map(withoutLoopNote)
    const whole = shown.filter((block) => block.startsWith("result content"))
    const results = rows.flatMap((row) => row.calls ?? []).map(({ result }) => `result ${result}`)
    expect(isSubsequence(whole, results)).toBe(true)
    if (!compacted && results.length) {
      const newest = shown.findLast((block) => whole.includes(block) || isPointer(block))
      expect(isPointer(newest) ? whole : [newest]).toContain(results.at(-1))
    }
    await expectPointersToLead(this.host, this.chat, blocks, extend(blocks, previous) ? previous.length : 0)
    if (blocks.some(isPointer)) ridersSeen.add("pointer")
    if (blocks.some(hasLoopNote)) ridersSeen.add("loop note")
    const said = blocks.filter((block) => block.startsWith("user")).join("\n")
    expect(rows.filter((row) => row.kind === "user" && !said.includes(row.text))).toEqual([])
    return blocks
  }

  async step(final = false) {
    const tokens = tokensOf(await this.request())
    this.add({
      kind: "step",
      tokens,
      ...(final ? { calls: [], text: `Answer ${this.serial}.` } : { calls: this.calls() }),
    })
  }

  /** Mostly new ones. A failed step tends to be tried again, and now and then an earlier one is. */
  calls() {
    const { pick } = this
    const earlier = this.chat.rows.flatMap((row) => (row.calls?.length ? [row.calls] : [])).slice(-8)
    if (earlier.at(-1)?.some(({ failed }) => failed) && pick(3) > 0) return earlier.at(-1)
    if (earlier.length && pick(5) === 0) return earlier[pick(earlier.length)]
    return Array.from({ length: 1 + pick(2) }, () => ({
      id: "call_0",
      path: `/p/${pick(30)}.txt`,
      result: `content marker${++this.serial}x\n${"some words here\n".repeat(pick(500))}`,
      failed: pick(12) === 0,
    }))
  }

  async turn() {
    this.add({ kind: "user", text: `Prompt ${this.serial}.` })
    for (let steps = 1 + this.pick(8); steps > 0; steps--) await this.step()
    await this.step(true)
  }

  /** Cuts the history back to the start of one of its last turns. */
  cut() {
    const starts = this.chat.rows.flatMap((row, at) => (row.kind === "user" && at > 0 ? [at] : []))
    const length = starts.at(-1 - this.pick(Math.min(3, starts.length) || 1)) ?? this.chat.rows.length
    this.chat.rows.length = length
    for (const rows of this.sent.keys()) if (rows > length) this.sent.delete(rows)
  }

  fork() {
    const renamed = (id?: string) => id && `${id}f`
    const rows = this.chat.rows.map((row) => ({ ...row, id: renamed(row.id), tailFrom: renamed(row.tailFrom) }))
    this.chat = { id: `ses_${++this.serial}`, rows, forkOf: this.chat.id }
  }

  async compact() {
    const sinceLast = this.chat.rows.length - 1 - this.chat.rows.findLastIndex((row) => row.kind === "compaction")
    const tail = this.pick(Math.min(6, sinceLast))
    setSystemTime(this.now + 1_200)
    await this.host.compact(this.chat, tail)
    this.add({ kind: "compaction", tailFrom: tail ? this.chat.rows.at(-tail).id : undefined })
  }

  async foldedCalls() {
    const blocks = (await this.request()).map(withoutLoopNote)
    return this.chat.rows.flatMap((row) => row.calls ?? []).filter(({ result }) => !blocks.includes(`result ${result}`))
  }

  async expectNothingLost() {
    // Undos can have left too little to fold.
    for (let steps = 0; steps < 100 && !(await this.foldedCalls()).length; steps++) await this.step()
    const folded = await this.foldedCalls()
    expect(folded).not.toBeEmpty()
    for (const { result } of folded) {
      const [handle] = (await this.host.recall(this.chat, { query: result.match(/marker\w+/)[0] })).split(" ")
      expect(await recalled(this.host, this.chat, handle)).toBe(result)
    }
  }
}

describe.each([opencode1, opencode2])("%p", (start) => {
  test.each(seeds(process.env.SEEDS ?? 12))(
    "requests stay stable, whole and recallable under seed %d",
    async (seed) => {
      const world = new World(await start(), random(seed))
      for (let round = 0; round < 24; round++) {
        await world.turn()
        const event = world.pick(10)
        if (event === 0 || event === 1) world.cut()
        if (event === 1 || event === 2) world.fork()
        if (event === 3 || event === 4) await world.compact()
        if (event === 4 && world.pick(2)) world.fork()
        if (event === 5) world.now += 600_000
        if (world.pick(4) === 0) {
          expect(world.host.notices).toEqual([])
          await world.host.stop()
          world.host = await start()
        }
      }
      world.add({ kind: "user", text: "The last prompt." })
      await world.expectNothingLost()
      await world.host.stop()
      setSystemTime()
    },
  )
})
