import { expect, test } from "bun:test"
import { open } from "node:fs/promises"
import { join } from "node:path"
import { type Actions, runCommand } from "../../plugin/commands.ts"
import { Engine } from "../../plugin/engine.ts"
import { useScratchHome } from "./home.ts"

const home = useScratchHome()

test.each(["insights", "optimize-context"])("the engine answers while /%s is still reading", async (name) => {
  Bun.spawnSync(["mkfifo", join(home(), "slow.json")])
  const engine = new Engine({ host: "v1", directory: home(), options: null }, () => {})
  const order = { session: null, line: `${name} --file slow.json`, confirmed: false }
  const scan = runCommand(engine, {} as Actions, order)
  // This returns once the scan has opened the pipe, where it waits for the export.
  const pipe = await open(join(home(), "slow.json"), "w")

  const opened = engine.call("open", { session: "s", parent: null, forkOf: [], ids: [], compacting: false, now: 0 })
  expect((await opened).unmanaged).toBe(false)

  await pipe.writeFile('{"info":{},"messages":[]}')
  await pipe.close()
  expect(await scan).toEqual({ kind: "done", text: expect.stringContaining("Wrote ") })
  engine.close()
})
