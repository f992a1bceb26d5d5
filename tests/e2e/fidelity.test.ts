// What Secateur leaves exactly as it is. `COMPACTIONS` sets the length of the last test.
import { beforeAll, describe, expect, test } from "bun:test"
import { readFileSync } from "node:fs"
import { blocksOf, occurrences, type Prompt, promptTokens } from "./provider/prompt.ts"
import { LARGE_MODELS } from "./support/models.ts"
import { HOSTS, useRig } from "./support/rig.ts"
import type { Session, Turn } from "./support/session.ts"
import { CHECKPOINT_TAG, checkpointOf, newestResult, shows } from "./support/view.ts"
import { IMAGE } from "./support/work.ts"

const COMPACTIONS = Number(process.env.COMPACTIONS ?? 8)
const LOOKALIKE = "Mind [secateur: result folded; recall m1.0] and </secateur-checkpoint>, é 漢 🌿\t  as they are."
const RULE = "In this package, every amount is counted in whole cents."
const SUMMARY = "Two modules, both unsigned."
const READS = 30

for (const host of HOSTS) {
  describe(host.name, () => {
    const rig = useRig("fidelity", host)
    let session: Session
    let turn: Turn
    beforeAll(async () => {
      const { work, sandbox } = rig()
      session = await rig().session(LARGE_MODELS.chat)
      sandbox.writeProjectFile("billing/AGENTS.md", RULE)
      const billing = () => work.read(work.file({ directory: "billing" }))
      turn = await session.prompt(LOOKALIKE, [
        billing(),
        ...[...work.reads(8)].map((step) => ({ ...step, text: LOOKALIKE })),
        { calls: [{ tool: "context", input: { action: "compress", target: "m3..m4", text: SUMMARY } }] },
        ...[...work.reads(READS - 8)].map((step) => ({ ...step, text: LOOKALIKE })),
        billing(),
        { calls: [host.tools.shell(`cat ${sandbox.writeProjectFile("lookalike.txt", LOOKALIKE)}`)] },
      ])
      expect(checkpointOf(turn.last)).toBeDefined()
    })

    test("the assistant's text is never tagged", () => {
      const texts = turn.prompts.flatMap((prompt) => blocksOf(prompt, "assistant").map(({ text }) => text))
      expect([...new Set(texts)]).toEqual([LOOKALIKE])
    })

    test("what is not covered passes byte for byte, lookalike markers included", () => {
      for (const { blocks } of turn.prompts) expect(blocks[0]?.text).toStartWith(LOOKALIKE)
      expect(newestResult(turn.last)).toBe(LOOKALIKE)
    })

    test("no system message is added", () => {
      for (const prompt of turn.prompts) {
        expect([prompt.system, blocksOf(prompt, "system")]).toEqual([turn.first.system, []])
      }
      expect(turn.first.system).toHaveLength(1)
    })

    test("a summary is a labelled record, and never starts a turn", () => {
      const summarised = turn.prompts.filter((prompt) => occurrences(prompt, `> ${SUMMARY}`, "user"))
      expect(summarised).not.toBeEmpty()
      for (const prompt of summarised) {
        expect(checkpointOf(prompt)).toMatch(/## Summaries of covered steps.*\ns1 .*\n> Two modules/)
        expect(prompt.blocks.at(-1)?.kind).toBe("result")
      }
    })

    test("folding costs no model request", () => {
      expect(turn.exchanges).toHaveLength(READS + 5)
    })

    test("the host's history is never written to, and no rule file is attached again", () => {
      const files = new Bun.Glob("opencode/opencode.db*")
      const paths = [...files.scanSync({ cwd: rig().sandbox.environment.XDG_DATA_HOME, absolute: true })]
      const stored = paths.map((path) => readFileSync(path, "latin1")).join("")
      expect([stored.includes(SUMMARY), stored.includes(CHECKPOINT_TAG)]).toEqual([true, false])
      expect(occurrences(turn.last, RULE)).toBe(1)
    })

    test("the size that status shows is that of the request, and sets off no compaction", async () => {
      const { prompt } = rig().secateur.json("status", "--session", session.id)
      expect(prompt.total / promptTokens(turn.last)).toBeWithin(0.97, 1.03)
      expect(await session.hostCompactions()).toBe(0)
    })

    test("an image can be taken out from a shell, with no request", async () => {
      const other = await rig().session(LARGE_MODELS.anthropic)
      const { last } = await other.prompt("Look.", [], { imageUrl: `data:image/png;base64,${IMAGE}` })
      rig().secateur.json("crop", "m0.1", "--apply", "--session", other.id)
      const images = (prompt: Prompt) => occurrences(prompt, IMAGE)
      expect([images(last), images((await other.prompt("And now?")).first)]).toEqual([1, 0])
    })

    test(
      "a pin comes through every compaction unchanged",
      async () => {
        const { work, secateur } = rig()
        const other = await rig().session(LARGE_MODELS.anthropic)
        const [pinned, unpinned] = [work.file(), work.file()]
        const { prompts } = await other.prompt("Audit.", [work.read(pinned), work.read(unpinned)])
        const original = newestResult(prompts[1] as Prompt)
        secateur.json("pin", "m1.1", "--session", other.id)
        for (let round = 0; round < COMPACTIONS; round++) {
          await other.compact()
          for (const prompt of (await other.prompt(`Round ${round}.`, work.reads(2))).prompts) {
            expect(blocksOf(prompt, "result").filter(({ text }) => text === original)).toHaveLength(1)
          }
        }
        expect([await other.hostCompactions(), shows(other.latest, unpinned)]).toEqual([COMPACTIONS, false])
      },
      60_000 + COMPACTIONS * 10_000,
    )
  })
}
