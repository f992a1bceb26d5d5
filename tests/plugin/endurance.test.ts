// The plugin and the real engine over one very long session. `STEPS` sets its length.
import { expect, setSystemTime, test } from "bun:test"
import { readFileSync } from "node:fs"
import { enginesOf } from "../e2e/host/processes.ts"
import { random } from "../random.ts"
import { Agent, stopAgentsAfterEach } from "./agent.ts"
import { useScratchHome } from "./home.ts"
import { opencode2 } from "./hosts.ts"
import { misuse } from "./misuse.ts"

useScratchHome()
stopAgentsAfterEach()

const STEPS = Number(process.env.STEPS ?? 500)
const FIFTH = STEPS / 5
const PREFIX_TOKENS = 6_000
const OUTPUT_TOKENS = 4_000
/** SQLite fills them slowly. */
const PAGE_CACHES_MB = 16
const [TASK, PINNED] = ["Port the parser, and never touch vendor/.", "The deploy key rotates every Monday."]

/** Denser than Secateur's estimate, which it has to learn. */
const tokensOf = (blocks: string[]) =>
  blocks.reduce((sum, block) => sum + 4 + Math.ceil(block.length / 3), PREFIX_TOKENS)

/** What the engine holds and has done so far. */
function gauges() {
  const [engine] = enginesOf(process.pid)
  const field = (file: string, name: string) =>
    Number(readFileSync(`/proc/${engine?.pid}/${file}`, "utf8").match(new RegExp(`${name}\\s*(\\d+)`))?.[1])
  return {
    heapKb: field("status", "RssAnon:"),
    // Of the thread that answers requests.
    bytes: field(`task/${engine?.pid}/io`, "rchar:") + field(`task/${engine?.pid}/io`, "wchar:"),
    nanoseconds: field("schedstat", "^"),
  }
}

class Marathon {
  readonly pick = random(1)
  now = Date.UTC(2027, 0, 5)
  prompt = TASK
  peak = 0
  rewrites = 0

  constructor(
    readonly agent: Agent,
    readonly window: number,
  ) {}

  async add(row: object) {
    const { agent, pick } = this
    this.now += pick(200) ? 10_000 : 3_600_000
    setSystemTime(this.now)
    this.rewrites += Number(!(await agent.add(row)))
    const tokens = tokensOf(agent.blocks)
    this.peak = Math.max(this.peak, tokens)
    expect(tokens + OUTPUT_TOKENS).toBeLessThan(this.window)
    expect(
      [TASK, this.prompt, PINNED].filter((text) => !agent.shows(text)),
      `at ${agent.serial}`,
    ).toEqual([])
  }

  step(call: object) {
    const { blocks, serial } = this.agent
    return this.add({ kind: "step", tokens: tokensOf(blocks), calls: [{ id: `c${serial}`, ...call }] })
  }

  /** Mostly small results, and now and then one of the 50 KB at which the hosts cut them. */
  work() {
    const { pick, agent } = this
    const lines = pick(50) ? pick(150) : 1_200
    const line = (_: unknown, n: number) => `export const value_${agent.serial}_${n} = load(input)\n`
    const tool = ["read", "read", "read", "write", "grep"][pick(5)]
    return this.step({
      tool,
      path: `/p/dir${pick(40)}/file${pick(40)}.ts`,
      result: Array.from({ length: lines }, line).join(""),
    })
  }

  async misbehave() {
    const [tool, input] = misuse(this.pick, this.agent.chat.rows.length)
    const result = await this.agent.tool(tool, input as object)
    await this.step({ tool, input, result, failed: result.startsWith("refused: ") })
  }

  async newTurn() {
    this.agent.answer(`That was part ${this.agent.serial}.`)
    this.prompt = `Now part ${this.agent.serial}. ${"Mind the details. ".repeat(this.pick(40))}`
    await this.add({ kind: "user", text: this.prompt })
  }
}

const CASES = [32_000, 200_000].flatMap((window) => ["ignores", "misuses"].map((habit) => [window, habit] as const))

test.each(CASES)(
  "the window holds at a flat cost: %d tokens, and a model that %s the tools",
  async (window, habit) => {
    const agent = await Agent.on(opencode2({}, { context: window, output: OUTPUT_TOKENS }))
    const run = new Marathon(agent, window)
    await agent.say(TASK)
    await agent.read(0, { result: `${PINNED}\n${"Ask the release manager.\n".repeat(20)}` })
    await agent.run("pin m1.1")

    const fifths = []
    for (let before = gauges(); fifths.length < 5; ) {
      for (let step = 0; step < FIFTH; step++) {
        await (habit === "misuses" && run.pick(3) === 0 ? run.misbehave() : run.work())
        if (run.pick(25) === 0) await run.newTurn()
      }
      const after = gauges()
      fifths.push({
        "peak tokens": run.peak,
        rewrites: run.rewrites,
        "heap MB": Math.round(after.heapKb / 100) / 10,
        "I/O KB a step": Math.round((after.bytes - before.bytes) / FIFTH / 1_000),
        "CPU ms a step": Math.round((after.nanoseconds - before.nanoseconds) / FIFTH / 10_000) / 100,
      })
      ;[before, run.peak, run.rewrites] = [after, 0, 0]
    }
    if (process.env.STEPS) console.table(fifths)
    const [, early, , , late] = fifths
    expect(late["heap MB"]).toBeLessThan(early["heap MB"] * 2 + PAGE_CACHES_MB)
    expect(late["I/O KB a step"]).toBeLessThan(early["I/O KB a step"] * 2)
  },
  3_600_000,
)
