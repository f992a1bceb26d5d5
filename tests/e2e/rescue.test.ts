import { describe, expect, test } from "bun:test"
import { appendFileSync } from "node:fs"
import { join } from "node:path"
import { LARGE_MODELS } from "./support/models.ts"
import { HOSTS, useRig } from "./support/rig.ts"
import { checkpointOf } from "./support/view.ts"

const GOAL = "Port the tariff parser to streams."
const CONSTRAINT = "Leave the vendor folder as it is."
const SECOND = 'Never rename "tariff_id", or 费率.'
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

    test("constraints given through guard outlast the host's compaction, and heartbeat and intake follow", async () => {
      const { work, secateur, server } = rig()
      const session = await rig().session(LARGE_MODELS.anthropic)
      await session.prompt(GOAL, [work.read()])
      await server.sessions.command(session.id, "context", "guard")
      appendFileSync(join(rig().sandbox.project, ".secateur/guard", session.id, "constraints.md"), `- ${SECOND}\n`)
      expect(() => secateur.json("heartbeat")).toThrow("guard --apply")
      await server.sessions.command(session.id, "context", "guard --apply")
      expect(() => secateur.json("heartbeat")).toThrow("guard --snapshot")

      await session.compact()
      expect(await session.hostCompactions()).toBe(1)
      // The compaction has saved the snapshot.
      expect(secateur.json("heartbeat").ok).toBe(true)
      await server.sessions.command(session.id, "context", "intake --apply --prompt Use a generator instead")
      const checkpoint = checkpointOf((await session.prompt("Go on.")).first)
      expect(checkpoint).toContain(`- ${SECOND}\n`)
      expect(checkpoint).toContain("Change of course: Use a generator instead")
    })

    test("the reports count what the host's own database holds", async () => {
      const { work, secateur, server, provider } = rig()
      const session = await rig().session(LARGE_MODELS.anthropic)
      const before = provider.exchanges.length
      await session.prompt("Fix the tariffs.", [work.read(), work.read()])
      const usages = provider.exchanges.slice(before).flatMap(({ usage }) => usage ?? [])

      const report = secateur.json("insights")
      expect([report.meta.sessions, report.meta.exportCoverage]).toEqual([4, 1])
      const stored = await server.sessions.messages(session.id)
      expect(report.sessions[0]).toMatchObject({
        id: session.id,
        messages: stored.filter(({ kind }) => kind !== "other").length,
        steps: 3,
        toolCalls: 2,
        peakTokens: Math.max(...usages.map(({ prompt }) => prompt)),
        task: { label: "debug" },
        outcome: { label: "achieved" },
      })
      const bills = usages.map(({ prompt, cached, output }) => 0.3 * cached + 3.75 * (prompt - cached) + 15 * output)
      expect(report.sessions[0].cost.dollars).toBeCloseTo(bills.reduce((sum, bill) => sum + bill) / 1e6, 6)
      expect(report.counts.tools).toEqual([
        { name: "read", count: 4 },
        { name: "memory", count: 1 },
      ])
      expect(report.spend.dollars.estimatedSaving.sessions).toBe(4)

      const budget = secateur.json("budget")
      expect(budget.signals.map(({ text }) => text)).toContain("1 compaction in 4 sessions")
      expect([budget.sessionLoad.totalMessages, budget.currentSession]).toEqual([report.meta.messages, session.id])
    })
  })
}
