// When Secateur speaks up, and what it points to.
import { expect, test } from "bun:test"
import { Agent, stopAgentsAfterEach } from "./agent.ts"
import { useScratchHome } from "./home.ts"

useScratchHome()
stopAgentsAfterEach()

test.each(["auto", "guided", "window"])("in %s mode nothing fires below the floor", async (mode) => {
  const agent = await Agent.afterThreeTurns({ mode, notices: "detailed" })
  expect(await agent.pauseAndRead()).toBe(true)
  expect([agent.shows("secateur"), agent.host.toasts]).toEqual([false, []])
})

test("the model is shown the largest savings first", async () => {
  const agent = await Agent.start()
  await agent.say("Go.")
  for (const lines of [300, 900, 100, 600, 1, 1, 1, 1, 1]) await agent.read(lines)
  const listed = (await agent.context("list")).match(/^m\d+\.\d+/gm)
  expect(listed.slice(0, 4)).toEqual(["m2.1", "m4.1", "m1.1", "m3.1"])
})
