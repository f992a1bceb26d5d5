import { describe, expect, test } from "bun:test"
import { rmSync } from "node:fs"
import { join } from "node:path"
import { occurrences } from "./provider/prompt.ts"
import { LARGE_MODELS } from "./support/models.ts"
import { HOSTS, useRig } from "./support/rig.ts"
import { checkpointOf, shownFiles } from "./support/view.ts"

const SUMMARY = "The first two modules parse tariffs."
const DECISION = "Outcome: a write-through cache."
const FACT = "The port is 8413."

/** Stores a record as mega-smart-context does, so that the key in the database is the host's own work. */
const STAND_IN = `export default {
  id: "mega-smart-context",
  setup: (context) => context.session.hook("context", ({ sessionID }) =>
    context.storage.set("session/" + sessionID, { memory: { facts: { port: "${FACT}" } } })),
}`

for (const host of HOSTS) {
  describe(host.name, () => {
    const rig = useRig("import", host, (sandbox) => {
      sandbox.writeProjectFile("secateur.jsonc", '{ "enabled": false }')
      if (host.generation === 2) sandbox.writeProjectFile(".opencode/plugins/stand-in.js", STAND_IN)
    })

    test("sessions from before Secateur carry on with what other tools made of them, and their commands work", async () => {
      const { sandbox, secateur, server, work } = rig()
      const session = await rig().session(LARGE_MODELS.anthropic)
      await session.prompt("Study the modules.", [work.read(), work.read()])
      const summarised = [...work.files]
      const messages = (await server.sessions.messages(session.id)).map(({ id }) => id)
      await session.prompt(DECISION)
      const posted = (await server.sessions.messages(session.id)).findLast(({ kind }) => kind === "user")
      const branch = await session.forkBeforeLastTurn()
      await branch.prompt("Try a cache.")
      await session.prompt("And a third.", [work.read()])

      const block = { topic: "Modules", summary: SUMMARY, effectiveMessageIds: messages }
      const state = join(sandbox.environment.XDG_DATA_HOME, "opencode/storage/plugin/acp", `${session.id}.json`)
      await Bun.write(state, JSON.stringify({ prune: { messages: { blocksById: { 1: block } } } }))
      const journal = Object.entries({
        "branch.opened": { sessionID: branch.id, parentSessionID: session.id, name: "try-cache" },
        "decision.recorded": { sessionID: session.id, messageID: posted?.id, branchName: "try-cache", text: DECISION },
        "branch.closed": { sessionID: branch.id, status: "squashed" },
      }).map(([type, data]) => JSON.stringify({ id: type, type, data }))
      sandbox.writeProjectFile(".opencode/context-tree/t.jsonl", journal.join("\n"))

      await server.stop()
      for (const path of ["secateur.jsonc", ".opencode/plugins/stand-in.js"])
        rmSync(join(sandbox.project, path), { force: true })
      expect(secateur.json("import").tools.flatMap(({ leftOut }) => leftOut)).toEqual([])
      await server.start()

      const { first } = await session.prompt("Go on.")
      expect(checkpointOf(first)).toContain(SUMMARY)
      expect(shownFiles(first, summarised)).toEqual([])
      for (const text of ["Study the modules.", DECISION]) expect(occurrences(first, text), text).toBe(1)
      expect(occurrences(first, FACT)).toBe(host.generation === 2 ? 1 : 0)

      await server.sessions.command(session.id, "acp", "decompress 1")
      expect(shownFiles((await session.prompt("Show them again.")).first, summarised)).toHaveLength(2)
      // The branch has not made a request yet, and is in the tree all the same.
      await server.onScreen(session.id, async (screen) => {
        await screen.until("Show them again.")
        await screen.until(/ctx/)
        await screen.enter("/acp manual on")
        await screen.until("Manual mode is on")
        await screen.enter("/context tree")
        await screen.until(/Study the modules.*\n.*try-cache.*squashed · 1 turn/)
        screen.press("q")
        await screen.until("squashed", false)
        await screen.enter("/ctree branch second try")
        await screen.until("⎇ second try")
      })
    })
  })
}
