// Eight engines on one store, with subagents and shells, send what each would have sent alone.
import { expect, setSystemTime, test } from "bun:test"
import { join } from "node:path"
import { random } from "../random.ts"
import { useScratchHome } from "./home.ts"
import { type Chat, type Host, opencode1, opencode2 } from "./hosts.ts"
import { inStore, shell } from "./store.ts"

const home = useScratchHome()

const ENGINES = 8
const STEPS = Number(process.env.SHARED_STEPS ?? 16)
const COMMANDS = [["now"], ["objective", "Ship it."], ["sweep", "3"], ["undo"], ["pin", "m1.0"], ["reset"]]

/** One session. `overtake` runs beside each of its requests. Returns all that it sent, and what it recalled. */
async function work(host: Host, chat: Chat, seed: number, steps: number, overtake: () => Promise<unknown>) {
  const pick = random(seed)
  const seen: unknown[] = []
  chat.rows.push({ id: `${chat.id}_0`, time: 0, kind: "user", text: `The task of ${chat.id}.` })
  await host.request(chat)
  for (let n = 1; n <= steps; n++) {
    // Few results are different, so the sessions race to store and index the same ones.
    const result = `content marker${n}x\n${"some words here\n".repeat(500 * (1 + pick(3)))}`
    chat.rows.push({ id: `${chat.id}_${n}`, time: n, kind: "step", calls: [{ id: "c", path: `/p/${n}`, result }] })
    const [blocks] = await Promise.all([host.request(chat), n % 3 === 0 && overtake()])
    // An engine answers in order, so it has saved the request by the time of this reply.
    seen.push(Bun.hash(blocks.join("\n")), await host.recall(chat, { query: `marker${1 + pick(n)}x` }))
    if (pick(5) > 0) continue
    const reply = await shell(...COMMANDS[pick(COMMANDS.length)], "--session", chat.id).catch((error) => error)
    seen.push(reply.message.split("\n")[0])
  }
  return {
    seen,
    requests: inStore(`SELECT count(*) FROM request JOIN session ON id = session WHERE alias = '${chat.id}'`),
  }
}

async function run(engine: number, isShared: boolean) {
  const host = await (engine % 2 ? opencode1 : opencode2)()
  const id = `ses_${engine}`
  // A write that changes nothing, and so has no right to change what is sent.
  const overtake = (id: string) => async () => isShared && shell("profile", "auto", "--session", id)
  const lead = await work(host, { id, rows: [] }, engine, STEPS, overtake(id))
  const subagent = (name: string, seed: number) =>
    work(host, { id: id + name, rows: [], parent: id }, seed, STEPS / 2, overtake(id + name))
  const subagents = isShared
    ? await Promise.all([subagent("a", 100 + engine), subagent("b", 200 + engine)])
    : [await subagent("a", 100 + engine), await subagent("b", 200 + engine)]
  await host.stop()
  expect(host.notices).toEqual([])
  return [lead, ...subagents]
}

test("interleaved sessions equal isolated runs", async () => {
  setSystemTime(Date.now())
  const engines = Array.from({ length: ENGINES }, (_, n) => n + 1)
  const shared = await Promise.all(engines.map((engine) => run(engine, true)))
  expect(inStore("SELECT count(DISTINCT session) FROM operation WHERE payload")[0]).toBeGreaterThanOrEqual(ENGINES)
  expect(inStore("PRAGMA integrity_check")).toEqual(["ok"])
  for (const engine of engines) {
    process.env.XDG_DATA_HOME = join(home(), `alone-${engine}`)
    expect(shared[engine - 1]).toEqual(await run(engine, false))
  }
  setSystemTime()
}, 900_000)

test("eight shells that race to write to one session are all stored", async () => {
  const host = await opencode2()
  const chat: Chat = { id: "ses_a", rows: [{ id: "m", time: 0, kind: "user", text: "Go." }] }
  await host.request(chat)
  await host.command(chat, "status")
  const goals = Array.from({ length: ENGINES }, (_, n) => `goal ${n}`)
  await Promise.all(goals.map((goal) => shell("objective", goal, "--session", chat.id)))
  expect(inStore("SELECT action ->> '$.patch.goal' FROM operation").sort()).toEqual(goals)
  await host.stop()
})
