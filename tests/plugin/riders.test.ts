// What is changed in a result before it is first sent: the loop guard's note, and the pointer for a repeat.
import { expect, test } from "bun:test"
import { Agent, stopAgentsAfterEach } from "./agent.ts"
import { useScratchHome } from "./home.ts"
import { isPointer } from "./requests.ts"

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

test.each([{ loopGuard: 0 }, { mode: "manual" }])("there is no note with %j", async (settings) => {
  const agent = await Agent.start(settings)
  await agent.say("Fix it.")
  for (let n = 0; n < 3; n++) await fail(agent)
  expect(notes(agent)).toEqual([])
})

const SAME = { path: "/p/same.txt", result: "the same line\n".repeat(200) }
const copies = (agent: Agent) => agent.blocks.filter((block) => block.includes(SAME.result)).length
const pointers = (agent: Agent) => agent.blocks.filter(isPointer).length

test("a repeated result becomes a pointer, and is whole for a model that asks once more", async () => {
  const agent = await Agent.afterThreeTurns()
  const seen = []
  for (const call of [SAME, SAME, SAME, { ...SAME, result: `${SAME.result}and one more` }]) {
    expect(await agent.read(0, call)).toBe(true)
    seen.push([copies(agent), pointers(agent)])
  }
  expect(seen.join(" ")).toBe("1,0 1,1 2,1 3,1")
  expect(await agent.tool("recall", { handle: "m20.1" })).toContain(SAME.result)
})

test("a pointer lasts through an edit and its undo, and never outlives what it points to", async () => {
  const agent = await Agent.afterThreeTurns({ workingSet: 0.1, tailSteps: 1 })
  await agent.read(0, SAME)
  await agent.read(0, SAME)
  const sent = agent.blocks
  for (const [line, expected] of [
    ["crop m1.1 --apply", [1, 1]],
    ["pin m20.1", [2, 0]],
    ["now", [1, 0]],
  ] as const) {
    await agent.run(line)
    await agent.request()
    expect([line, copies(agent), pointers(agent)]).toEqual([line, ...expected])
    await agent.run("undo")
    expect(await agent.request()).toEqual(sent)
  }
  await agent.run("crop m19.1 --apply")
  await agent.request()
  expect([copies(agent), pointers(agent)]).toEqual([1, 0])
})

test.each([
  { duplicates: { enabled: false } },
  { duplicates: { protectedTools: ["read"] } },
  { protect: { files: ["same.txt"] } },
])("there is no pointer with %j", async (settings) => {
  const agent = await Agent.afterThreeTurns(settings)
  await agent.read(0, SAME)
  await agent.read(0, SAME)
  expect([copies(agent), pointers(agent)]).toEqual([2, 0])
})

test("a bulk crop takes a result with its pointer or not at all, and a named one tells what comes back", async () => {
  const agent = await Agent.afterThreeTurns()
  const large = { ...SAME, result: SAME.result.repeat(3) }
  await agent.read(0, large)
  agent.answer()
  await agent.say("Again.")
  await agent.read(0, large)
  expect(await agent.run("crop --top")).not.toContain("m19.1")
  expect(await agent.run("crop m19.1")).toContain("m22.1 repeats m19.1, and is sent whole without it")
  expect(await agent.run("sweep 1")).toMatch(/m19\.1 .*\n +m22\.1 +a pointer to m19\.1/)
  expect([copies(agent), pointers(agent)]).toEqual([0, 0])
})

test("a result that carries a note is still listed and swept", async () => {
  const agent = await Agent.start()
  await agent.say("Fix it.")
  for (let n = 0; n < 3; n++) await fail(agent, "oldString not found\n".repeat(100))
  expect(notes(agent).length).toBe(1)
  expect(await agent.context("list")).toContain("m3.1 t1")
  await agent.run("sweep")
  expect(agent.shows("oldString not found\noldString")).toBe(false)
})

test("a tool's name picks its newest result, though that carries a note", async () => {
  const agent = await Agent.afterThreeTurns()
  for (let n = 0; n < 3; n++) await fail(agent, "no such line\n".repeat(99))
  expect(notes(agent).length).toBe(1)
  expect(await agent.run("crop edit")).toContain("m21.1")
})

test("a fold that keeps both copies keeps the pointer", async () => {
  const agent = await Agent.afterThreeTurns()
  await agent.read(0, SAME)
  await agent.read(0, SAME)
  expect(await agent.run("now")).toStartWith("The next request is folded")
  await agent.request()
  expect([agent.checkpoint !== "", copies(agent), pointers(agent)]).toEqual([true, 1, 1])
})
