import { expect, test } from "bun:test"
import { occurrences, type Prompt } from "../provider/prompt.ts"
import { checkpointOf } from "../support/view.ts"
import type { LongSession } from "./fixture.ts"

export function planModeTests(long: () => LongSession): void {
  test("plan mode's reminder survives a fold and does not outlive the mode", async () => {
    const { generation, planReminder } = long().rig.host
    const isInForce = ({ blocks }: Prompt) => {
      const history = blocks.map((block) => block.text).join("\n")
      return history.lastIndexOf(planReminder.entered) > history.lastIndexOf(planReminder.left)
    }
    const planning = await long().workUntilRewrite("Plan the next part.", "plan")
    const building = await long().workUntilRewrite("Now build it.")
    expect(planning.prompts.map(isInForce)).not.toContain(false)
    expect(building.prompts.map(isInForce)).not.toContain(true)
    // 2.x stores its reminder and revokes it with a second one, but 1.x withdraws it, so no copy may remain.
    if (generation === 1) expect(occurrences(building.last, planReminder.entered)).toBe(0)
    expect(checkpointOf(planning.last)).not.toBe(checkpointOf(planning.first))
  })
}
