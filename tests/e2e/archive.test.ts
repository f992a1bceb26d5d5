import { describe, expect, test } from "bun:test"
import { eventually } from "./host/processes.ts"
import { blocksOf, occurrences } from "./provider/prompt.ts"
import { BINDING_MODEL, LARGE_MODELS } from "./support/models.ts"
import { HOSTS, useRig } from "./support/rig.ts"
import { checkpointOf } from "./support/view.ts"
import { IMAGE } from "./support/work.ts"

for (const host of HOSTS) {
  describe(host.name, () => {
    const rig = useRig("archive", host)

    test("a failed command and an image are in the checkpoint, and the image can be recalled", async () => {
      const { work, sandbox, secateur } = rig()
      const session = await rig().session(LARGE_MODELS.anthropic)
      await Bun.write(`${sandbox.project}/logo.png`, Buffer.from(IMAGE, "base64"))
      const failing = host.tools.shell(`cat ${work.file().path}; echo 'fatal: no remote'; exit 3`)
      const opening = [{ calls: [failing] }, { calls: [host.tools.read(`${sandbox.project}/logo.png`)] }]
      const { last } = await session.prompt("Look around.", [...opening, ...work.reads(30)])
      const checkpoint = checkpointOf(last) ?? ""
      expect(checkpoint).toContain(`-> exit 3 "fatal: no remote"`)
      expect(JSON.stringify(last)).not.toContain(IMAGE)

      const handle = checkpoint.match(/logo\.png read (m[\d.]+)/)?.[1]
      const recalled = await session.prompt("Show me the logo.", [{ calls: [{ tool: "recall", input: { handle } }] }])
      expect(JSON.stringify(recalled.exchanges.at(-1)?.body)).toContain(IMAGE)

      expect(secateur.status(session.id).cacheHitRate).toBeGreaterThan(0.7)
      const [replayed] = secateur.json("replay").sessions
      expect([replayed.id, replayed.steps, replayed.unit]).toEqual([session.id, 35, "dollars"])
    })

    test("a rule file that appears in mid-session survives folds and a compaction", async () => {
      const { work, sandbox } = rig()
      const rule = "Write every date in ISO order."
      const session = await rig().session(BINDING_MODEL)
      await session.prompt("Start.", work.reads(3))
      sandbox.writeProjectFile("AGENTS.md", rule)
      const copies = ({ last }) => occurrences(last, rule) + Number(last.system.join().includes(rule))
      // OpenCode 2 learns of the file from a watcher.
      expect(await eventually(async () => copies(await session.prompt("Any new rules?")) > 0)).toBe(true)
      for (const text of ["One.", "Two.", "Three.", "Four."]) await session.prompt(text, work.reads(10))
      const folded = await session.prompt("Five.")
      expect([copies(folded), blocksOf(folded.last, "call").length < 30]).toEqual([1, true])
      await session.compact()
      expect(copies(await session.prompt("Six."))).toBe(1)
    })
  })
}
