// The plugin and the real engine, under random sequences of what a host can do to a history.
import { describe, expect, setSystemTime, test } from "bun:test"
import { useScratchHome } from "./home.ts"
import { type Chat, type Host, opencode1, opencode2, type Row, WINDOW } from "./hosts.ts"
import { random } from "./random.ts"

useScratchHome()

const checkpointOf = (blocks: string[]) => blocks.find((block) => block.includes("<secateur-checkpoint>"))
const tokensOf = (blocks: string[]) => 3_000 + Math.round(blocks.join("").length / 4)

class World {
  chat: Chat = { id: "ses_0", rows: [] }
  /** What was sent when the history had so many rows. */
  sent = new Map<number, string[]>()
  serial = 0
  now = Date.UTC(2027, 0, 5, 12)

  constructor(
    public host: Host,
    readonly pick: (below: number) => number,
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
    const whole = blocks.filter((block) => block.startsWith("result content"))
    const results = rows.flatMap((row) => row.calls ?? []).map(({ result }) => `result ${result}`)
    expect(results.filter((result) => whole.includes(result))).toEqual(whole)
    if (!compacted || !results.length) expect(whole.at(-1)).toBe(results.at(-1))
    for (const row of rows) if (row.kind === "user") expect(blocks.join("\n")).toContain(row.text)
    return blocks
  }

  async step(final = false) {
    const tokens = tokensOf(await this.request())
    const calls = Array.from({ length: final ? 0 : 1 + this.pick(2) }, () => {
      const name = `marker${++this.serial}x`
      return {
        id: "call_0",
        path: `/p/${this.pick(30)}.txt`,
        result: `content ${name}\n${"some words here\n".repeat(this.pick(500))}`,
      }
    })
    this.add({ kind: "step", tokens, calls, text: final ? `Answer ${this.serial}.` : undefined })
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

  async expectNothingLost() {
    const blocks = await this.request()
    const folded = this.chat.rows
      .flatMap((row) => row.calls ?? [])
      .filter(({ result }) => !blocks.includes(`result ${result}`))
    expect(folded).not.toBeEmpty()
    for (const { result } of folded) {
      const [handle] = (await this.host.recall(this.chat, { query: result.match(/marker\w+/)[0] })).split(" ")
      expect((await this.host.recall(this.chat, { handle })).replace(/^.*\n/, "")).toBe(result)
    }
  }
}

describe.each([opencode1, opencode2])("%p", (start) => {
  test.each(Array.from({ length: Number(process.env.SEEDS ?? 12) }, (_, n) => n + 1))(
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
    60_000,
  )
})
