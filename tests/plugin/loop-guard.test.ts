// The note that a model gets when a call keeps failing in the same way.
import { expect, test } from "bun:test"
import { Agent, stopAgentsAfterEach } from "./agent.ts"
import { useScratchHome } from "./home.ts"

useScratchHome()
stopAgentsAfterEach()

const EDIT = { tool: "edit", path: "/p/a.ts" }
const fail = (agent: Agent, result = "oldString not found") => agent.read(0, { ...EDIT, result, failed: true })
const notes = (agent: Agent) => agent.blocks.join("\n").match(/has now failed \d+ times[^.]*(\.\d[^.]*)*/g) ?? []

test("the third failure carries a note that names the others, the sixth another, and the cache lasts", async () => {
  const agent = await Agent.start()
  await agent.say("Fix it.")
  for (let n = 1; n <= 7; n++) {
    expect(await fail(agent, `timed out after ${n}.5s`)).toBe(true)
    expect(notes(agent).length).toBe(n < 3 ? 0 : n < 6 ? 1 : 2)
    const sent = agent.blocks
    expect(await agent.request()).toEqual(sent)
    expect(await agent.read(5)).toBe(true)
  }
  expect(notes(agent)[0]).toBe("has now failed 3 times in a row with the same error, also at m1.1 m3.1")
})

test("tries that were folded count, unless a folded success came after them", async () => {
  for (const succeeds of [false, true]) {
    const agent = await Agent.start({ workingSet: 0.1, tailSteps: 1 })
    await agent.say("Fix it.")
    await fail(agent)
    await fail(agent)
    if (succeeds) await agent.read(0, { ...EDIT, result: "Done" })
    await agent.untilRewrite()
    expect(agent.blocks.filter((block) => block.startsWith("result") && block.includes("oldString"))).toEqual([])
    await fail(agent)
    expect(notes(agent).length).toBe(succeeds ? 0 : 1)
  }
})

test("another error, a success or a new turn starts the count again", async () => {
  const agent = await Agent.start()
  await agent.say("Fix it.")
  for (const between of [() => fail(agent, "no such file"), () => agent.read(0, EDIT), () => agent.say("Again.")]) {
    await fail(agent)
    await fail(agent)
    await between()
  }
  await fail(agent)
  expect(notes(agent)).toEqual([])
})

test.each([{ loopGuard: 0 }, { mode: "manual" }])("there is none with %j", async (settings) => {
  const agent = await Agent.start(settings)
  await agent.say("Fix it.")
  for (let n = 0; n < 3; n++) await fail(agent)
  expect(notes(agent)).toEqual([])
})
