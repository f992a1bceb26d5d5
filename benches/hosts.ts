// Times the plugin inside each real host: what it adds to the start, and the tree from a key to its first painted bytes.
import { readFileSync, renameSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { LARGE_MODELS } from "../tests/e2e/support/models.ts"
import { HOSTS, Rig } from "../tests/e2e/support/rig.ts"
import { Figures } from "./figures.ts"

const MESSAGES = 467
const READS_PER_TURN = 8
const ROUNDS = 15
/** Longer than a frame, so that one key's painting has ended before the next key. */
const PAUSE_MS = 150
const STARTS = 5

/** Puts a module in the way of each half, which notes how long the host waits for it to load and start. */
function timeStarts(plugin: string, log: string) {
  for (const half of ["server", "tui"]) {
    renameSync(join(plugin, `${half}.ts`), join(plugin, `timed-${half}.ts`))
    const source = `import { appendFileSync } from "node:fs"
      const start = performance.now()
      const { default: plugin } = await import("./timed-${half}.ts")
      const loading = performance.now() - start
      const timed = (entry) => async (...given) => {
        const start = performance.now()
        const result = await entry(...given)
        appendFileSync(${JSON.stringify(log)}, "${half} " + (loading + performance.now() - start) + "\\n")
        return result
      }
      export default { ...plugin, ${half}: timed(plugin.${half}), setup: timed(plugin.setup) }`
    writeFileSync(join(plugin, `${half}.ts`), source)
  }
}

const figures = new Figures()
for (const host of HOSTS) {
  const rig = new Rig(host)
  rig.secateur.install()
  await rig.server.start()
  const session = await rig.session(LARGE_MODELS.anthropic)
  for (let turn = 0; turn * (READS_PER_TURN + 2) < MESSAGES; turn++)
    await session.prompt(`Audit part ${turn}.`, rig.work.reads(READS_PER_TURN))
  await rig.server.stop()

  figures.column = host.name
  const log = join(rig.sandbox.root, "starts")
  timeStarts(join(rig.sandbox.environment.XDG_DATA_HOME, "secateur/plugin"), log)
  for (let start = 0; start < STARTS; start++) {
    let listener = (_: string) => {}
    const child = Bun.spawn(rig.server.screenCommand(session.id), {
      cwd: rig.sandbox.project,
      env: { ...rig.server.environment(), TERM: "xterm-256color" },
      terminal: { cols: 200, rows: 50, data: (_, bytes) => listener(new TextDecoder().decode(bytes)) },
    })
    const painted = (wanted: string) =>
      new Promise<void>((resolve, reject) => {
        const timer = setTimeout(() => reject(new Error(`${host.name} did not paint ${wanted}`)), 30_000)
        listener = (text) => text.includes(wanted) && resolve(clearTimeout(timer))
      })
    const press = async (name: string, key: string, wanted: string) => {
      await figures.time(name, () => Promise.all([painted(wanted), child.terminal.write(key)]))
      await Bun.sleep(PAUSE_MS)
    }
    try {
      await painted("cached")
      await Bun.sleep(3_000)
      for (let round = 0; round < (start === 0 ? ROUNDS : 0); round++) {
        await press("open the tree", "\x11", "filter:")
        for (const key of "kkkj") await press("move", key, "▌")
        for (const key of "/mod") await press("search keystroke", key, key)
        await press("clear the search", "\x03", "help")
        await press("back to the session", "q", "ctx")
        await Bun.sleep(700)
      }
    } finally {
      child.kill()
      await child.exited
    }
  }
  for (const line of readFileSync(log, "utf8").trim().split("\n")) {
    const [half, ms] = line.split(" ")
    figures.add(`start-up: the ${half} half`, Number(ms))
  }
  await rig.provider.stop()
  rig.sandbox.remove()
}
figures.print()
