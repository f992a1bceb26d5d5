import { afterAll, beforeAll, describe, expect, test } from "bun:test"
import { mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"
import { SECATEUR_BINARY } from "./host/binaries.ts"
import { runningProcesses } from "./host/processes.ts"
import { Sandbox } from "./host/sandbox.ts"
import { LARGE_MODELS } from "./support/models.ts"
import { HOSTS, useRig } from "./support/rig.ts"
import { checkpointOf } from "./support/view.ts"

const PLATFORM = `${process.platform}-${process.arch}`
const GOAL = "Port the tariff parser to streams."

/** Outside the checkout, so that nothing resolves through its `node_modules`. */
const prefix = mkdtempSync(join(tmpdir(), "secateur-npm-"))
const cli = join(prefix, "node_modules/.bin/secateur")
const plugin = join(prefix, "node_modules/opencode-secateur")

beforeAll(() => {
  const sandbox = new Sandbox()
  const pack = [process.execPath, resolve(import.meta.dir, "../../npm/pack.ts"), sandbox.root]
  const tarballs = sandbox
    .run(...pack, `${PLATFORM}=${SECATEUR_BINARY}`)
    .trim()
    .split("\n")
  sandbox.run("npm", "install", "--offline", "--ignore-scripts", "--no-audit", "--prefix", prefix, ...tarballs)
  sandbox.remove()
}, 180_000)

afterAll(() => rmSync(prefix, { recursive: true, force: true }))

test("the package has the binary's version and no install script, and its command passes failures on", () => {
  const manifest = JSON.parse(readFileSync(join(plugin, "package.json"), "utf8"))
  expect(manifest.scripts).toBeUndefined()
  expect(manifest.optionalDependencies[`opencode-secateur-${PLATFORM}`]).toBe(manifest.version)
  expect(Bun.spawnSync([cli, "--version"]).stdout.toString()).toBe(`secateur ${manifest.version}\n`)
  expect(Bun.spawnSync([cli, "no-such-command"]).exitCode).toBe(2)
})

const WAYS = {
  "copied by its install command": {
    prepare: (sandbox: Sandbox) => void sandbox.run(cli, "install"),
    engine: ".local/share/secateur/bin/secateur serve",
  },
  "listed as a plugin": {
    prepare: (sandbox: Sandbox) => void sandbox.writeProjectFile("opencode.json", JSON.stringify({ plugin: [plugin] })),
    engine: `opencode-secateur-${PLATFORM}/bin/secateur serve`,
  },
}

for (const host of HOSTS) {
  for (const [way, { prepare, engine }] of Object.entries(WAYS)) {
    describe(host.name, () => {
      const rig = useRig("package", host, (sandbox) => {
        sandbox.run(cli, "uninstall")
        prepare(sandbox)
      })

      test(`the npm package manages a session when it is ${way}`, async () => {
        const { sandbox, secateur, work } = rig()
        const session = await rig().session(LARGE_MODELS.anthropic)
        await session.prompt("Look around.", [work.read()])
        sandbox.run(cli, "objective", GOAL)
        expect(checkpointOf((await session.prompt("Go on.")).first)).toContain(GOAL)
        const engines = runningProcesses().filter(({ pid }) => pid === secateur.engine())
        expect(engines[0]?.command).toEndWith(engine)
        expect(sandbox.run(cli, "doctor")).toContain("npm install")
      })
    })
  }
}
