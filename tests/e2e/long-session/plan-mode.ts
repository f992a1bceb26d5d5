import { expect, test } from "bun:test"
import { occurrences } from "../provider/prompt.ts"
import { checkpointOf } from "../support/view.ts"
import type { LongSession } from "./fixture.ts"

export function planModeTests(long: () => LongSession): void {
  test("plan mode's reminder survives a fold and does not outlive the mode", async () => {
    const { generation, planReminder } = long().rig.host
    const planning = await long().workUntilRewrite("Plan the next part.", "plan")
    const building = await long().workUntilRewrite("Now build it.")
    for (const prompt of planning.prompts) expect(occurrences(prompt, planReminder.entered)).toBe(1)
    for (const { blocks } of building.prompts) {
      const history = blocks.map((block) => block.text).join("\n")
      // 1.x withdraws its reminder, while 2.x stores it and revokes it with a second one.
      const revokedUpTo = generation === 1 ? 0 : Math.max(0, history.lastIndexOf(planReminder.left))
      expect(history.includes(planReminder.entered, revokedUpTo)).toBe(false)
    }
    expect(checkpointOf(planning.last)).not.toBe(checkpointOf(planning.first))
  })
}
