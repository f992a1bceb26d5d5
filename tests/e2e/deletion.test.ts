import { Database } from "bun:sqlite"
import { describe, expect, test } from "bun:test"
import { existsSync, readdirSync, readFileSync, renameSync } from "node:fs"
import { join } from "node:path"
import { eventually } from "./host/processes.ts"
import { LARGE_MODELS } from "./support/models.ts"
import { HOSTS, useRig } from "./support/rig.ts"
import { checkpointOf } from "./support/view.ts"

for (const host of HOSTS) {
  describe(host.name, () => {
    const rig = useRig("deletion", host)
    const data = (name = "") => join(rig().sandbox.environment.XDG_DATA_HOME, "secateur", name)
    function stored(condition = "1"): string[] {
      using store = new Database(data("secateur.db"), { readonly: true })
      store.run("PRAGMA busy_timeout = 10000")
      return store.query(`SELECT alias FROM session WHERE ${condition}`).values().flat()
    }
    const traces = (text: string) =>
      readdirSync(data(), { recursive: true, withFileTypes: true })
        .filter((file) => file.isFile() && readFileSync(join(file.parentPath, file.name)).includes(text))
        .map((file) => file.name)

    test("a deleted session leaves no trace, and its subagent's goes too", async () => {
      const { work, server } = rig()
      const session = await rig().session(LARGE_MODELS.anthropic)
      const delegation = [{ calls: [host.tools.subagent("Find the quokka.")] }, { text: "Found." }]
      await session.prompt("Look after the quokka.", [...delegation, ...work.reads(2)])
      expect(await eventually(() => stored("found_in NOT NULL").length === 2)).toBe(true)
      expect(traces("quokka")).not.toBeEmpty()
      await server.sessions.delete(session.id)
      await eventually(() => stored().length === 0)
      expect([stored(), traces("quokka")]).toEqual([[], []])
    })

    test("a fork that has had no prompt yet still inherits from its deleted original, which then goes", async () => {
      const { work, server, secateur } = rig()
      const original = await rig().session(LARGE_MODELS.anthropic)
      await original.prompt("Start.", work.reads(8))
      secateur.json("objective", "Mind the axolotl.")
      secateur.json("now")
      await original.prompt("Go on.")
      await original.prompt("The wombat is not for the fork.")
      const fork = await original.forkBeforeLastTurn()
      await server.sessions.delete(original.id)
      await eventually(() => stored("deleted").length > 0)
      expect(secateur.json("gc").keptForForks).toEqual([original.id])

      expect(checkpointOf((await fork.prompt("Carry on.")).first)).toContain("Mind the axolotl.")
      await eventually(() => !stored().includes(original.id))
      expect([stored(), traces("wombat"), existsSync(data(`patches/${original.id}.json`))]).toEqual([
        [fork.id],
        [],
        false,
      ])
      expect(JSON.stringify(secateur.json("deref", "m1"))).toContain("module")
    })

    test("a session that is deleted while no engine runs goes when the next one starts", async () => {
      const { server, secateur } = rig()
      const [session, other] = [
        await rig().session(LARGE_MODELS.anthropic),
        await rig().session(LARGE_MODELS.anthropic),
      ]
      await session.prompt("Feed the pangolin.")
      await eventually(() => stored("found_in NOT NULL").includes(session.id))
      renameSync(data("bin/secateur"), data("bin/away"))
      await secateur.killEngine()
      await server.sessions.delete(session.id)
      await server.stop()
      renameSync(data("bin/away"), data("bin/secateur"))
      expect(stored("NOT deleted")).toContain(session.id)

      await server.start()
      await other.prompt("Hello.")
      await eventually(() => !stored().includes(session.id))
      expect([stored().includes(session.id), traces("pangolin")]).toEqual([false, []])
    })
  })
}
