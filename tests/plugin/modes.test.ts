// Modes, strategies, nudges and switches.
import { expect, test } from "bun:test"
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { Agent, stopAgentsAfterEach } from "./agent.ts"
import { useScratchHome } from "./home.ts"

const home = useScratchHome()
stopAgentsAfterEach()

const nudgeIn = (block = "") => block.match(/\[secateur: The context is .*target (m\d+\.\.m\d+)/)?.[1]

test("a nudge keeps the prefix, stays in place, backs off, and names a range that works", async () => {
  const agent = await Agent.start({
    mode: "guided",
    nudges: { frequency: 2 },
    models: { p: { nudgeMin: 9_000, nudgeMax: "25%" } },
  })
  await agent.say("Go.")
  const nudged = []
  for (let step = 1; step <= 32; step++) {
    expect(await agent.read()).toBe(true)
    if (nudgeIn(agent.blocks.at(-1))) nudged.push(step)
  }
  expect(nudged.slice(1).map((step, at) => step - nudged[at])).toEqual([2, 4, 8])
  expect(await agent.context("compress", nudgeIn(agent.blocks.findLast(nudgeIn)), "Read files.")).toStartWith("Queued")
  expect(await agent.read()).toBe(false)
  expect([agent.shows("content 1."), agent.blocks.filter(nudgeIn).length]).toEqual([false, 0])
})

test("between the limits, a nudge comes with a new turn", async () => {
  const agent = await Agent.afterThreeTurns({ mode: "guided", nudges: { min: 11_500, force: "strong" } })
  expect(agent.blocks.at(-1)).toMatch(/^user Go on\.\n\n\[secateur: .*Before anything else/)
  expect(agent.blocks.filter(nudgeIn)).toHaveLength(1)
})

test.each(["guided", "window"])("in %s mode the window holds with a model that ignores every nudge", async (mode) => {
  const agent = await Agent.start({ mode, windowTokens: 12_000 })
  await agent.say("Go.")
  let [peak, rewrites] = [0, 0]
  for (let step = 0; step < 150; step++) {
    rewrites += Number(!(await agent.read()))
    peak = Math.max(peak, agent.blocks.filter((block) => block !== agent.checkpoint).join("").length / 4)
  }
  expect(peak).toBeLessThan(mode === "window" ? 14_000 : 44_000)
  expect(rewrites).toBeLessThan(20)
})

test.each([
  [{}, [false, false]],
  [{ duplicates: { enabled: false }, failures: { afterSteps: 99 } }, [true, true]],
  [{ duplicates: { protectedTools: ["re*"] } }, [true, false]],
])("in manual mode, duplicates and failures go as %j says", async (settings, stay) => {
  const agent = await Agent.start({ mode: "manual", minHistoryTokens: 0, ...settings })
  await agent.say("Go.")
  await agent.read(3_000, { path: "/p/same.txt" })
  await agent.read(3_000, { failed: true })
  await agent.read(20, { path: "/p/same.txt" })
  for (let step = 0; step < 40; step++) await agent.read(1)
  agent.answer()
  await agent.say("Next.")
  expect([agent.shows("result content 1."), agent.shows("result content 2.")]).toEqual(stay)
  expect([agent.shows("content 2."), agent.shows("content 3.")]).toEqual([true, true])
})

test("protected turns and files bind the planner too", async () => {
  const agent = await Agent.afterThreeTurns({
    workingSet: 0.1,
    tailSteps: 1,
    protect: { turns: 2, files: ["file2.txt"] },
  })
  await agent.run("now")
  expect([1, 2, 10, 13].map((n) => agent.shows(`content ${n}.`))).toEqual([false, true, false, true])
})

test("what is switched off costs and writes nothing", async () => {
  const off = await Agent.afterThreeTurns({ enabled: false })
  expect([off.host.tools, existsSync(join(home(), "data"))]).toEqual([{}, false])
  const agent = await Agent.afterThreeTurns({ tools: { memory: false, recall: false }, notices: "off" })
  await agent.untilRewrite()
  expect([Object.keys(agent.host.tools), agent.host.toasts]).toEqual([["context"], []])
  expect(await agent.run("objective New.")).toContain("switched off")
  expect(existsSync(join(home(), "data/secateur/debug.log"))).toBe(false)
})

test("a prompt is overridden by a file, notices can be detailed, and the log holds no transcript", async () => {
  mkdirSync(join(home(), "config/opencode/secateur-prompts"), { recursive: true })
  writeFileSync(join(home(), "config/opencode/secateur-prompts/checkpoint.md"), "\ufeffMy own\r\npreamble.\r\n")
  const agent = await Agent.afterThreeTurns({ notices: "detailed", debug: true })
  await agent.context("compress", "m1..m4", "Four reads.")
  await agent.pauseAndRead()
  expect(agent.checkpoint).toContain("<secateur-checkpoint>\nMy own\npreamble.\n")
  expect(await agent.run("prompts checkpoint")).toBe("My own\npreamble.")
  expect(agent.host.toasts).toEqual([
    expect.stringMatching(/\nFour reads\.$/),
    expect.stringMatching(/^Folded .* for \$.*because/),
  ])
  const log = readFileSync(join(home(), "data/secateur/debug.log"), "utf8")
  expect([log.includes("rewritten: true"), /parser|content|Four/.test(log)]).toEqual([true, false])
})

test("another plugin's notices start no turn, and do not push the user's words out", async () => {
  const SIGNED = "\n<!-- OMO_INTERNAL_INITIATOR -->"
  const agent = await Agent.start()
  await agent.turn("Fix the parser.", 1)
  await agent.turn("Never push to main.", 1)
  for (let n = 0; n < 30; n++)
    await agent.turn(
      `<system-reminder>Task ${n} ended. ${"Go on. ".repeat(n < 24 ? 280 : 0)}</system-reminder>${SIGNED}`,
      1,
    )
  await agent.turn("Now the logo.", 6)
  await agent.run("now")
  await agent.say("Next.")
  expect([agent.shows("Never push to main."), agent.shows("Task 3 ended.")]).toEqual([true, false])
  expect(agent.checkpoint).toMatch(/Task 24 ended\.\n/)
  expect(await agent.run("deref t3")).toContain("Now the logo.")
})
