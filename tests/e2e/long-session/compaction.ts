import { expect, test } from "bun:test"
import { occurrences } from "../provider/prompt.ts"
import type { Exchange } from "../provider/provider.ts"
import type { Turn } from "../support/session.ts"
import { checkpointOf, shownFiles } from "../support/view.ts"
import type { SourceFile } from "../support/work.ts"
import { type LongSession, NESTED_RULE, USER_WORDS } from "./fixture.ts"
import { expectRecallable } from "./recall.ts"

type Compaction = {
  /** Every request from the start of the compaction to the end of `turn`. */
  exchanges: Exchange[]
  /** The turn that ends first after the compaction, and its prompt. */
  turn: Turn
  currentPrompt: string
}

export function compactionTests(long: () => LongSession): void {
  test("a host compaction in mid-turn reveals nothing and loses nothing", () =>
    expectHarmless(long(), async (newest) => {
      const { rig, session, model } = long()
      const currentPrompt = "Check one more module, then sum up."
      const turn = await session.prompt(currentPrompt, [
        { ...rig.work.read(newest), reportedTokens: model.window - model.maxOutput / 2 },
      ])
      return { exchanges: turn.exchanges.slice(1), turn, currentPrompt }
    }))

  test("a manual host compaction reveals nothing and loses nothing", () =>
    expectHarmless(long(), async (newest) => {
      const { rig, session } = long()
      await session.prompt("Check a last module.", [rig.work.read(newest)])
      const compacting = await session.compact()
      const currentPrompt = "Where were we?"
      const turn = await session.prompt(currentPrompt)
      return { exchanges: [...compacting, ...turn.exchanges], turn, currentPrompt }
    }))
}

/** `compact` must read the file that it is given, and then make the host compact. */
async function expectHarmless(long: LongSession, compact: (newest: SourceFile) => Promise<Compaction>): Promise<void> {
  const { rig, session } = long
  const folded = long.foldedIn((await long.workUntilRewrite()).last)
  const compactionsBefore = await session.hostCompactions()
  const newest = rig.work.file()
  const { exchanges, turn, currentPrompt } = await compact(newest)

  expect(await session.hostCompactions()).toBe(compactionsBefore + 1)
  expect(exchanges.filter(({ purpose }) => purpose === "summary").length).toBe(rig.host.generation === 1 ? 1 : 0)
  expect(folded).not.toBeEmpty()
  expect(exchanges.flatMap(({ prompt }) => shownFiles(prompt, folded))).toEqual([])
  for (const text of [USER_WORDS[0], currentPrompt, NESTED_RULE]) expect(occurrences(turn.last, text), text).toBe(1)
  expect(occurrences(turn.last, newest.line, "result")).toBe(1)
  expect(checkpointOf(turn.last)).toBeDefined()
  await expectRecallable(long)
}
