import { describe, expect, test } from "bun:test"
import { appendFileSync } from "node:fs"
import { LARGE_MODELS } from "./support/models.ts"
import { HOSTS, useRig } from "./support/rig.ts"
import { checkpointOf } from "./support/view.ts"

const GOAL = "Port the tariff parser to streams."
const CONSTRAINT = "Leave the vendor folder as it is."
const NEXT_STEP = "Rewrite the tokeniser"

for (const host of HOSTS) {
  describe(host.name, () => {
    const rig = useRig("rescue", host)

    test("after a kill in mid-turn, a new session starts with the goal, the constraints and the next step", async () => {
      const { work, secateur, server } = rig()
      const session = await rig().session(LARGE_MODELS.anthropic)
      await session.prompt(GOAL)
      appendFileSync(secateur.json("guard").files[0], `- ${CONSTRAINT}\n`)
      secateur.json("guard", "--apply")

      const read = work.read()
      function* untilKilled() {
        yield { calls: [{ tool: "memory", input: { action: "patch", data: JSON.stringify({ plan: [NEXT_STEP] }) } }] }
        yield read
        process.kill(server.pid as number, "SIGKILL")
      }
      await expect(session.prompt("Get going.", untilKilled())).rejects.toThrow()
      await server.stop()

      const { exports } = secateur.json("rescue")
      const exported = secateur.json("rescue", "--file", exports[0], "--max-count", "0")
      expect([exported.session, exported.goal]).toEqual([session.id, GOAL])
      expect(await Bun.file(exports[0]).text()).toContain(work.files[0]?.line as string)
      secateur.json("rescue")
      secateur.json("continue")

      await server.start()
      // These words say nothing, so all that the request has comes from the hand-over.
      const { first } = await (await rig().session(LARGE_MODELS.anthropic)).prompt("Go on.")
      for (const text of [GOAL, CONSTRAINT, NEXT_STEP]) expect(checkpointOf(first)).toContain(text)
    })
  })
}
