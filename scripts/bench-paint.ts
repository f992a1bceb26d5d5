// Times the tree inside each real host: from a key written to its terminal to the first bytes that it paints.
// Usage: cargo build --release && SECATEUR_BIN=target/release/secateur npx bun scripts/bench-paint.ts [MESSAGES]
import { LARGE_MODELS } from "../tests/e2e/support/models.ts"
import { HOSTS, Rig } from "../tests/e2e/support/rig.ts"

const MESSAGES = Number(process.argv[2] ?? 467)
const READS_PER_TURN = 8
const ROUNDS = 15
/** Longer than a frame, so that one key's painting has ended before the next key. */
const PAUSE_MS = 150

for (const host of HOSTS) {
  const rig = new Rig(host)
  rig.secateur.install()
  await rig.server.start()
  const session = await rig.session(LARGE_MODELS.anthropic)
  for (let turn = 0; turn * (READS_PER_TURN + 2) < MESSAGES; turn++)
    await session.prompt(`Audit part ${turn}.`, rig.work.reads(READS_PER_TURN))
  await rig.server.stop()

  let listener = (_: string) => {}
  const child = Bun.spawn(rig.server.screenCommand(session.id), {
    cwd: rig.sandbox.project,
    env: { ...rig.server.environment(), TERM: "xterm-256color" },
    terminal: { cols: 200, rows: 50, data: (_, bytes) => listener(new TextDecoder().decode(bytes)) },
  })
  const painted = (wanted: string) =>
    new Promise<void>((resolve) => {
      listener = (text) => text.includes(wanted) && resolve()
    })
  const times = new Map<string, number[]>()
  const press = async (name: string, key: string, wanted: string) => {
    const [done, start] = [painted(wanted), performance.now()]
    child.terminal.write(key)
    await done
    times.set(name, [...(times.get(name) ?? []), performance.now() - start])
    await Bun.sleep(PAUSE_MS)
  }
  await painted("cached")
  await Bun.sleep(5_000)
  for (let round = 0; round < ROUNDS; round++) {
    await press("open the tree", "\x11", "filter:")
    for (const key of "kkkj") await press("move", key, "▌")
    await press("", "/", "/")
    for (const key of "mod") await press("search keystroke", key, key)
    await press("", "\r", "help")
    await press("", "q", "filter:")
    await press("", "q", "ctx")
    await Bun.sleep(1_000)
  }
  child.kill()
  await child.exited
  await rig.provider.stop()
  rig.sandbox.remove()

  console.log(`${host.name}\nmedian    worst  (ms)`)
  for (const [name, taken] of times) {
    taken.sort((a, b) => a - b)
    const columns = [taken[taken.length >> 1], taken.at(-1)].map((ms) => ms.toFixed(1).padStart(6)).join("   ")
    if (name) console.log(`${columns}  ${name}`)
  }
}
