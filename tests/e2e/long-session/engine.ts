import { expect, test } from "bun:test"
import { eventually, isRunning } from "../host/processes.ts"
import { divergence } from "../provider/prompt.ts"
import { checkpointOf, newestResult, shownFiles } from "../support/view.ts"
import type { LongSession } from "./fixture.ts"

export function engineLifetimeTests(long: () => LongSession): void {
  test("a killed engine is restarted, and the request still extends the previous one", async () => {
    const { rig, session } = long()
    const before = await long().workUntilRewrite()
    const killed = rig.secateur.engine()
    await rig.secateur.killEngine()
    const after = await session.prompt("Did anything happen?", [rig.work.read()])
    expect(divergence(before.last, after.first)).toBeUndefined()
    expect(rig.secateur.engine()).not.toBe(killed)
  })

  test("no engine is left after the host stops", async () => {
    const { rig, session } = long()
    await session.prompt("That is all for today.")
    const engine = rig.secateur.engine()
    await rig.server.stop()
    const ended = await eventually(() => !isRunning(engine))
    await rig.server.start()
    expect(ended).toBe(true)
  })
}

/** Comes last, since it leaves the session without an engine. */
export function missingEngineTests(long: () => LongSession): void {
  test("with the engine killed and its binary deleted, the turn goes on with the folded view", async () => {
    const { rig, session } = long()
    const before = await long().workUntilRewrite()
    const folded = long().foldedIn(before.last)
    rig.secateur.deleteInstalledEngine()
    await rig.secateur.killEngine()
    const file = rig.work.file()
    const after = await session.prompt("Read one more module.", [rig.work.read(file)])
    expect(newestResult(after.last)).toContain(file.line)
    expect(checkpointOf(after.last)).toBeDefined()
    expect(checkpointOf(after.last)).toBe(checkpointOf(before.last))
    expect(shownFiles(after.last, folded)).toEqual([])
  })
}
