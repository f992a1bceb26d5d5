import { expect, test } from "bun:test"
import { occurrences } from "../provider/prompt.ts"
import { type Recalled, recallSteps } from "../support/recall.ts"
import { checkpointOf, newestResult } from "../support/view.ts"
import { type LongSession, USER_WORDS } from "./fixture.ts"

export function recallTests(long: () => LongSession): void {
  test("recall by query and then by handle gives back exactly a folded result", () => expectRecallable(long()))

  test("a subagent starts with a clean history and can recall from its parent", async () => {
    const { rig, session } = long()
    const { marker, text } = long().claimFoldedResult()
    const recalled: Recalled = {}
    const task = "Find out which audit the parent saw."
    function* steps() {
      yield { calls: [rig.host.tools.subagent(task)] }
      yield* recallSteps(session, marker, recalled)
      yield { text: "The subagent's findings." }
    }
    const turn = await session.prompt("Ask a subagent.", steps())
    const child = turn.exchanges.find((exchange) => exchange.session !== session.id)?.prompt
    if (!child) throw new Error("the subagent made no request")
    expect(child.blocks.filter(({ kind }) => kind !== "user")).toEqual([])
    expect(occurrences(child, task)).toBe(1)
    expect(occurrences(child, USER_WORDS[0])).toBe(0)
    expect(checkpointOf(child)).toBeUndefined()
    expect(newestResult(turn.last)).toContain("The subagent's findings.")
    expect(recalled.handle ?? "", recalled.hits).toStartWith("parent:")
    expect(recalled.text).toBe(text)
  })
}

export async function expectRecallable(long: LongSession): Promise<void> {
  const { marker, text } = long.claimFoldedResult()
  const recalled: Recalled = {}
  const turn = await long.session.prompt("Look up that audit again.", recallSteps(long.session, marker, recalled))
  expect(recalled.text, recalled.hits).toBe(text)
  expect(occurrences(turn.first, text)).toBe(0)
}
