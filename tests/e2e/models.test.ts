import { describe, expect, test } from "bun:test"
import { blocksOf, occurrences, type Prompt, promptTokens } from "./provider/prompt.ts"
import { BINDING_MODEL, LARGE_MODELS, SMALL_MODEL } from "./support/models.ts"
import { HOSTS, useRig } from "./support/rig.ts"
import { checkpointOf, newestResult, STUB_PREFIX } from "./support/view.ts"

const TASK = "Audit every module under src."

for (const host of HOSTS) {
  describe(host.name, () => {
    const settings = { profiles: { deep: {} }, models: { [`${LARGE_MODELS.chat.id}#careful`]: { profile: "deep" } } }
    const rig = useRig("models", host, (sandbox) => sandbox.writeConfigFile("secateur.jsonc", JSON.stringify(settings)))

    test("a profile follows the variant of a model", async () => {
      const session = await rig().session(LARGE_MODELS.chat)
      const profiles = []
      for (const variant of [undefined, "careful"]) {
        await session.prompt(TASK, [], { variant })
        profiles.push(rig().secateur.json("profile", "--session", session.id).profile)
      }
      expect(profiles).toEqual(["base", "deep"])
    })

    test("a 32k model with no prices runs 40 steps, one with a 45 KB result, without overflowing", async () => {
      const { work } = rig()
      const session = await rig().session(SMALL_MODEL)
      const huge = work.file({ bytes: 45_000 })
      const turn = await session.prompt(TASK, [...work.mixed(20), work.read(huge), ...work.mixed(19)])
      expect(turn.prompts.length).toBe(41)
      expect(newestResult(turn.prompts[21] as Prompt)).toSatisfy(
        (result) => result.includes(huge.line) || result.startsWith(STUB_PREFIX),
      )
      expect(turn.prompts.map((prompt) => occurrences(prompt, TASK))).toEqual(turn.prompts.map(() => 1))
      // 2.x keeps half of so small a window free, and may compact before Secateur is asked.
      if (host.generation === 1) expect(await session.hostCompactions()).toBe(0)
      expect(turn.exchanges.filter(({ purpose }) => purpose === "summary").length).toBe(0)
    })

    test("a session that outgrew a small model goes on after a switch to it", async () => {
      const { work } = rig()
      const session = await rig().session(LARGE_MODELS.chat)
      // Results in the tail cannot be folded under the large model, so the prompt is sure to be too large.
      const heavyTail = Array.from({ length: 5 }, () => work.read(work.file({ bytes: 24_000 })))
      const large = await session.prompt(TASK, [...work.mixed(24), ...heavyTail])
      expect(promptTokens(large.last)).toBeGreaterThan(SMALL_MODEL.window)

      const request = "Go on, on the local model."
      const small = await session.prompt(request, work.mixed(6), { model: SMALL_MODEL })
      expect(small.prompts.length).toBe(7)
      expect(small.exchanges.at(-1)?.model).toBe(SMALL_MODEL.id)
      for (const text of [TASK, request]) expect(occurrences(small.last, text), text).toBe(1)
    })

    test("a model that binds its thinking has none of it dropped by the provider", async () => {
      const session = await rig().session(BINDING_MODEL)
      const turns = []
      for (const text of [TASK, "Go on.", "Finish."]) turns.push(await session.prompt(text, rig().work.reads(18)))
      const exchanges = turns.flatMap((turn) => turn.exchanges)
      expect(exchanges.map((exchange) => exchange.droppedThinking)).toEqual(exchanges.map(() => 0))
      const folded = exchanges.map(({ prompt }) => prompt).filter(checkpointOf)
      expect(folded.some((prompt) => blocksOf(prompt, "thinking").length > 0)).toBe(true)
    })
  })
}
