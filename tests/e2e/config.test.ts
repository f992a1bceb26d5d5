import { describe, expect, test } from "bun:test"
import { occurrences } from "./provider/prompt.ts"
import { LARGE_MODELS } from "./support/models.ts"
import { HOSTS, useRig } from "./support/rig.ts"
import { newestResult } from "./support/view.ts"

const MISSPELT_KEY = "tailStpes"

for (const host of HOSTS) {
  describe(host.name, () => {
    const rig = useRig("config", host, (sandbox) =>
      sandbox.writeConfigFile("secateur.jsonc", `{\n  // A typing error.\n  "${MISSPELT_KEY}": 3\n}\n`),
    )

    test("a misspelt key stops neither the turn nor Secateur, and the user is told but the model is not", async () => {
      const { work } = rig()
      const session = await rig().session(LARGE_MODELS.anthropic)
      const file = work.file()
      const { last } = await session.prompt("Read a module.", [work.read(file)])
      expect(newestResult(last)).toContain(file.line)
      expect(occurrences(last, MISSPELT_KEY)).toBe(0)
      expect(last.tools.map((tool) => tool.name)).toContain("recall")

      await rig().server.onScreen(session.id, async (screen) => {
        await screen.until("Done.")
        await screen.enter("Anything else?")
        await screen.until(/tailStpes[\s\S]*tailSteps/)
      })
    })
  })
}
