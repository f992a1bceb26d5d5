// The engine is killed at random points of whatever it is doing.
import { expect, test } from "bun:test"
import { type Pick, random, seeds } from "../random.ts"
import { Engines, signalIfAlive } from "./engines.ts"
import { useScratchHome } from "./home.ts"
import { type Chat, opencode2, WINDOW } from "./hosts.ts"
import { recalled } from "./requests.ts"
import { inStore, shell } from "./store.ts"

const engines = new Engines(() => home())
const home = useScratchHome()

const KILLS = Number(process.env.KILLS ?? 40)
const KILLS_PER_SESSION = 40

class Victim {
  host: Awaited<ReturnType<typeof opencode2>>
  chat: Chat = { id: "ses_a", rows: [{ id: "msg_0", time: 0, kind: "user", text: "Go." }] }
  acknowledged: string[] = []
  questions = 0
  asked: string[] = []
  private serial = 0
  private longest = new Map<string, number>()

  constructor(readonly pick: Pick) {}

  readonly deeds = {
    start: async () => {
      await this.stop()
      this.host = await opencode2()
      await this.request()
    },
    step: async () => {
      const n = ++this.serial
      const result = `content marker${n}x\n${"some words here\n".repeat(this.pick(1_500))}`
      this.chat.rows.push({ id: `msg_${n}`, time: n, kind: "step", calls: [{ id: "c", path: `/p/${n}`, result }] })
      await this.request()
    },
    fold: async () => {
      await this.host.command(this.chat, "now")
      await this.request()
    },
    command: async () => {
      const goal = `goal${++this.serial}x`
      if ((await this.host.command(this.chat, `objective ${goal}`)).kind === "done") this.acknowledged.push(goal)
    },
    tool: async () => {
      const notes = `note${++this.serial}x`
      await this.host.tools.memory
        .execute({ action: "patch", data: JSON.stringify({ notes }) }, { sessionID: this.chat.id })
        .then(() => this.acknowledged.push(notes))
        .catch((error) => expect(error.message).toContain("Check whether this call took effect"))
    },
    job: () => this.request(),
  }

  /** The turn goes on, and shows a stand-in only for what the store has. */
  async request() {
    const blocks = await this.host.request(this.chat)
    const [steps, text] = [this.chat.rows.slice(1), blocks.join("")]
    expect([blocks[0], text.length / 4 < WINDOW]).toEqual(["user Go.", true])
    if (steps.length) expect(blocks.at(-1)).toBe(`result ${steps.at(-1).calls[0].result}`)
    const covered = steps.filter(({ calls }) => !blocks.includes(`result ${calls[0].result}`))
    if (covered.length) expect(inStore("SELECT alias FROM message")).toContainValues(covered.map(({ id }) => id))
    return covered
  }

  /** Kills within about the time that such a deed takes, so a little after its reply too. */
  async killDuring(name: keyof Victim["deeds"]) {
    if (name === "job") {
      await shell("btw", `Question ${++this.questions}?`, "--session", this.chat.id)
      this.host.answers.push("An answer.", "The same answer.")
    }
    const awaited = engines.started.length + Number(name === "start")
    const delay = ((this.longest.get(name) ?? 20) * this.pick(100)) / 100
    const start = performance.now()
    const deed = this.deeds[name]().then(() => this.longest.set(name, Math.min((performance.now() - start) * 0.8, 200)))
    while (engines.started.length < awaited) await Bun.sleep(1)
    const pid = engines.started.at(-1)
    await Bun.sleep(delay)
    signalIfAlive(pid, "SIGKILL")
    await deed
    await this.request()
  }

  async stop() {
    if (!this.host) return
    await this.host.stop()
    expect(this.host.notices).toBeOneOf([[], ["The engine stopped and was restarted. Nothing is lost."]])
    this.asked.push(...this.host.drafts.map(({ prompt }) => prompt.match(/Question \d+/)[0]))
  }
}

test.each(seeds(Math.ceil(KILLS / KILLS_PER_SESSION)))(
  `after ${KILLS_PER_SESSION} kills under seed %d, all that was acknowledged or covered is in the store`,
  async (seed) => {
    engines.watch()
    const victim = new Victim(random(seed))
    const deeds = ["start", "step", "step", "step", "step", "fold", "command", "tool", "job"]
    // The first kill can fall into the making of the store.
    await victim.killDuring("start")
    for (let steps = 0; steps < 12; steps++) await victim.deeds.step()
    for (let kills = 1; kills < KILLS_PER_SESSION; kills++) await victim.killDuring(deeds[victim.pick(deeds.length)])

    const covered = await victim.request()
    expect(covered.length).toBeGreaterThan(10)
    for (const { calls, id } of covered) {
      const [handle] = (await victim.host.recall(victim.chat, { query: `marker${id.slice(4)}x` })).split(" ")
      expect(await recalled(victim.host, victim.chat, handle)).toBe(calls[0].result)
    }
    await victim.stop()
    const stored = inStore("SELECT action FROM operation").flatMap((action) => action.match(/(goal|note)\d+x/g) ?? [])
    expect(stored).toContainValues(victim.acknowledged)
    expect(stored).toEqual([...new Set(stored)])
    expect(new Set(victim.asked).size).toBe(victim.questions)
    expect(await engines.allEnd()).toBe(true)
    expect(inStore("PRAGMA integrity_check")).toEqual(["ok"])
  },
  180_000,
)
