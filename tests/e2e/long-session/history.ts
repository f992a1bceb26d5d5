import { expect, test } from "bun:test"
import { divergence, occurrences } from "../provider/prompt.ts"
import { checkpointOf, prefixBreaks, shownFiles } from "../support/view.ts"
import type { LongSession } from "./fixture.ts"

/** The view follows the host's history. */
export function historyTests(long: () => LongSession): void {
  test("a host restart extends the last request", async () => {
    const { rig, session } = long()
    const before = await long().workUntilRewrite()
    await rig.server.restart()
    const after = await session.prompt("Are you still there?")
    expect(divergence(before.last, after.first)).toBeUndefined()
    expect(checkpointOf(after.first)).toBeDefined()
  })

  test("a fork extends its parent's request at the fork point, whatever the parent did later", async () => {
    const { session } = long()
    const atForkPoint = await long().workUntilRewrite()
    const later = await long().workUntilRewrite("Only the parent hears this.")
    const fork = await session.forkBeforeLastTurn()
    const inFork = await fork.prompt("Only the fork hears this.")
    const inParent = await session.prompt("Back in the parent.")
    expect(divergence(atForkPoint.last, inFork.first)).toBeUndefined()
    expect(occurrences(inFork.first, "Only the parent hears this.")).toBe(0)
    expect(divergence(later.last, inParent.first)).toBeUndefined()
    expect(checkpointOf(inFork.first)).toBeDefined()
  })

  test("an undo takes back a turn and its rewrite, and gives the earlier prefix back", async () => {
    const { rig, session } = long()
    const earlier = await long().workUntilRewrite()
    const filesBefore = rig.work.files.length
    const undone = await long().workUntilRewrite("This turn is a mistake.")
    const undoneFiles = rig.work.files.slice(filesBefore)
    await session.undoLastTurn()
    const after = await session.prompt("Let us try that another way.")
    const afterNextRewrite = await long().workUntilRewrite()
    expect(divergence(earlier.last, after.first)).toBeUndefined()
    for (const prompt of [after.first, afterNextRewrite.last]) {
      expect(occurrences(prompt, "This turn is a mistake.")).toBe(0)
      expect(shownFiles(prompt, undoneFiles)).toEqual([])
    }
    expect(prefixBreaks(undone.prompts)).toHaveLength(1)
    expect(checkpointOf(after.first)).toBeDefined()
  })
}
