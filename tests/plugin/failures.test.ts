// The user's turn goes on, and the user is told once.
import { afterEach, describe, expect, mock, spyOn, test } from "bun:test"
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { SECATEUR_BINARY } from "../e2e/host/binaries.ts"
import { eventually, isRunning } from "../e2e/host/processes.ts"
import { Engines, signalIfAlive } from "./engines.ts"
import { useScratchHome } from "./home.ts"
import { type Chat, opencode1, opencode2, WINDOW } from "./hosts.ts"
import { extend } from "./requests.ts"
import { inStore, storeFile, storeFindings } from "./store.ts"

const engines = new Engines(() => home())
const home = useScratchHome()
afterEach(() => mock.restore())

/** Holds back the plugin's long timers. `expire` runs the next of a given length. */
function heldTimers() {
  const waiting = new Map<{ ms: number }, () => void>()
  const { setTimeout: set, clearTimeout: clear } = globalThis
  spyOn(globalThis, "setTimeout").mockImplementation((run, ms) => {
    if (ms < 5_000) return set(run, ms)
    const timer = { ms, unref() {} }
    waiting.set(timer, run)
    return timer
  })
  spyOn(globalThis, "clearTimeout").mockImplementation((timer) => waiting.delete(timer) || clear(timer))
  return async function expire(length = 10_000) {
    const next = () => [...waiting].find(([{ ms }]) => ms === length)
    // The plugin first gets as far as it can without the engine.
    await Bun.sleep(1)
    await eventually(() => next() !== undefined)
    const [timer, run] = next()
    waiting.delete(timer)
    run()
  }
}

const bytesOf = (blocks: string[]) => Buffer.byteLength(blocks.join(""))

function longChat(steps: number, text = "some words here\n".repeat(400)): Chat {
  const step = (n: number) => ({
    id: `msg_${n}`,
    time: n,
    kind: "step",
    calls: [{ id: `c${n}`, path: `/p/${n}`, result: `${n} ${text}` }],
  })
  return {
    id: "ses_a",
    rows: [
      { id: "msg_0", time: 0, kind: "user", text: "Go." },
      ...Array.from({ length: steps }, (_, n) => step(n + 1)),
    ],
  }
}

describe.each([opencode1, opencode2])("%p", (start) => {
  test("with no engine, a history of many windows is cut to the prompt and the newest whole steps", async () => {
    process.env.SECATEUR_BIN = join(home(), "missing")
    const host = await start()
    await host.request(longChat(299))
    const blocks = await host.request(longChat(300))
    expect([blocks[0], blocks[1].split(" ")[0], blocks.at(-1).split(" ")[1]]).toEqual(["user Go.", "call", "300"])
    expect(blocks.join("").length / 4).toBeLessThan(WINDOW)
    expect(host.notices).toEqual([expect.stringContaining("the engine cannot start")])
    await host.stop()
  })

  test("with no engine, the cut leaves room in any script, and mostly stays where the cache has it", async () => {
    process.env.SECATEUR_BIN = join(home(), "missing")
    const host = await start()
    let [blocks, moves] = [[], 0]
    for (let steps = 100; steps < 140; steps++) {
      const earlier = blocks
      blocks = await host.request(longChat(steps, "缓存在五分钟后过期".repeat(200)))
      moves += Number(!extend(blocks, earlier))
      expect(9_000 + blocks.join("").length).toBeLessThan(WINDOW - 4_000)
    }
    expect(moves).toBeWithin(1, 5)
    const huge = await host.request(longChat(3, "x ".repeat(3 * WINDOW)))
    expect(huge.map((block) => block.slice(0, 9))).toEqual(["user Go.", "call /p/3", "result 3 "])
    await host.stop()
  })

  test.each([
    ["is cut short", "\x7fELF", 0o700],
    ["may not be run", "#!/bin/sh\n", 0o600],
    ["ends at once", "#!/bin/sh\nexit 3\n", 0o700],
    ["is another program", "#!/bin/sh\necho Hello\nexec cat\n", 0o700],
  ])("with an engine that %s and a damaged patch, a long session goes on", async (_, program, mode) => {
    process.env.SECATEUR_BIN = join(home(), "engine")
    writeFileSync(process.env.SECATEUR_BIN, program, { mode })
    mkdirSync(join(home(), "data/secateur/patches"), { recursive: true })
    writeFileSync(join(home(), "data/secateur/patches/ses_a.json"), '{"through":null}')
    const host = await start()
    for (const steps of [100, 101, 102]) expect(bytesOf(await host.request(longChat(steps))) / 3).toBeLessThan(WINDOW)
    expect(host.notices).toEqual([expect.stringContaining("Not folding for now")])
    await host.stop()
  })

  test("a hung engine is given up, ended and replaced, and one that hangs at the end is ended too", async () => {
    engines.watch()
    const expire = heldTimers()
    const host = await start()
    const folded = await host.request(longChat(60))
    engines.signalAll("SIGSTOP")
    const [blocks] = await Promise.all([host.request(longChat(61)), expire()])
    expect(blocks.slice(0, -2)).toEqual(folded)
    expect(await engines.allEnd()).toBe(true)

    expect(extend(await host.request(longChat(62)), blocks)).toBe(true)
    expect(host.notices).toEqual([expect.stringContaining("did not answer")])
    expect(engines.running).toHaveLength(1)
    engines.signalAll("SIGSTOP")
    await Promise.all([host.stop(), expire()])
    expect(await engines.allEnd()).toBe(true)
  })

  test("an engine that always hangs holds up the start and two requests, and then none", async () => {
    engines.watch("kill -STOP $$")
    const expire = heldTimers()
    const [host] = await Promise.all([start(), expire(5_000)])
    for (const steps of [1, 2]) await Promise.all([host.request(longChat(steps)), expire()])
    for (const steps of [3, 4]) expect(await host.request(longChat(steps))).toHaveLength(1 + 2 * steps)
    expect(host.notices).toEqual([expect.stringContaining("did not answer")])
    expect(await engines.allEnd()).toBe(true)
    await host.stop()
  })

  test("a killed engine whose binary is gone is one piece of news", async () => {
    engines.watch()
    const host = await start()
    const folded = await host.request(longChat(60))
    rmSync(process.env.SECATEUR_BIN)
    engines.signalAll("SIGKILL")
    for (const steps of [61, 62]) expect(extend(await host.request(longChat(steps)), folded)).toBe(true)
    expect(host.notices).toEqual([expect.stringContaining("the engine cannot start")])
    await host.stop()
  })

  test("an unloaded plugin starts no engine, though a request was under way", async () => {
    engines.watch()
    const host = await start()
    await host.request(longChat(1))
    engines.signalAll("SIGSTOP")
    const underWay = host.request(longChat(2))
    await Bun.sleep(20)
    await host.stop()
    engines.signalAll("SIGCONT")
    await underWay
    await host.request(longChat(3))
    expect([engines.started.length, await engines.allEnd()]).toEqual([1, true])
  })

  test("a message past the limit is refused, and large ones below it go in pieces", async () => {
    const host = await start()
    const chat = longChat(3, "0123456 ".repeat(400_000))
    await host.request(chat)
    expect([host.notices, await host.recall(chat, { handle: "m3.0", offset: -8 })]).toEqual([
      [],
      expect.stringMatching(/0123456 $/),
    ])
    await host.request({ ...longChat(1, "x".repeat(64_000_001)), id: "ses_b" })
    expect(host.notices).toEqual([expect.stringContaining("more than 64 million characters")])
    await host.stop()
  })

  test("with no engine, the last rewrite still goes out", async () => {
    const first = await start()
    const folded = await first.request(longChat(300))
    await first.stop()
    process.env.SECATEUR_BIN = join(home(), "missing")
    const second = await start()
    const blocks = await second.request(longChat(301))
    expect(blocks.slice(0, -2)).toEqual(folded)
    await second.stop()
  })

  test("a damaged store is named and left alone", async () => {
    mkdirSync(join(home(), "data/secateur"), { recursive: true })
    const store = join(home(), "data/secateur/secateur.db")
    writeFileSync(store, "not a database, and long enough for SQLite to say so. ".repeat(9))
    const host = await start()
    for (const steps of [1, 2, 3]) expect(await host.request(longChat(steps))).toHaveLength(1 + 2 * steps)
    expect(host.notices).toEqual([expect.stringContaining("is damaged")])
    expect(await Bun.file(store).text()).toStartWith("not a database")
    await host.stop()
  })

  /** Folds a long session, lets `spoil` at the closed store, and goes on for several more windows. */
  async function goesOnAfter(spoil: () => void, cause: string) {
    engines.watch()
    const first = await start()
    const folded = await first.request(longChat(60))
    await first.stop()
    await engines.allEnd()
    spoil()
    const host = await start()
    expect(extend(await host.request(longChat(61)), folded)).toBe(true)
    for (const steps of [62, 100, 101, 200]) {
      const blocks = await host.request(longChat(steps))
      expect([bytesOf(blocks) / 3 < WINDOW, blocks.at(-1).split(" ")[1]]).toEqual([true, `${steps}`])
      // Only the old checkpoint can be there, since no newer one could be stored.
      expect(folded).toEqual(expect.arrayContaining(blocks.filter((block) => block.includes("secateur"))))
    }
    expect(host.notices).toEqual([expect.stringContaining(cause)])
    return host
  }

  const alter = (change: (bytes: Buffer) => Buffer) => () =>
    writeFileSync(storeFile(), change(readFileSync(storeFile())))
  const pageOf = (table: string) => inStore(`SELECT rootpage FROM sqlite_schema WHERE name = '${table}'`)[0] - 1
  test.each([
    ["newer", () => inStore("PRAGMA user_version = 99"), "newer Secateur", "newer Secateur"],
    // No file mode stops root, but SQLite writes to no file that has a higher write version than it knows.
    ["read-only", alter((bytes) => bytes.fill(3, 18, 19)), "is read-only", "read-only"],
    ["cut short", alter((bytes) => bytes.subarray(0, bytes.length / 2)), "is damaged", "is damaged"],
    [
      "damaged within",
      alter((bytes) => bytes.fill(0xa5, pageOf("part") * 4096, pageOf("part") * 4096 + 99)),
      "is damaged",
      "is damaged",
    ],
  ])("a store that is %s is named once and left alone, and the session goes on", async (_, spoil, cause, finding) => {
    let spoilt: Buffer
    const host = await goesOnAfter(() => {
      spoil()
      spoilt = readFileSync(storeFile())
    }, cause)
    await host.stop()
    await engines.allEnd()
    expect(await storeFindings()).toEqual([expect.stringMatching(new RegExp(`^problem: .*${finding}`))])
    expect(readFileSync(storeFile()).equals(spoilt)).toBe(true)
  })

  test("on a full disk nothing more is covered, and with room again the session is folded and nothing is lost", async () => {
    // No file may grow past 100 blocks, which the store's log has room for a few requests in.
    const full = await goesOnAfter(() => engines.watch("trap '' XFSZ; ulimit -f 100"), "the store failed")
    await full.stop()
    await engines.allEnd()
    engines.watch()
    const [host, chat] = [await start(), longChat(201)]
    expect((await host.request(chat)).join("")).toContain("<secateur-checkpoint>")
    for (const n of [30, 61, 150])
      expect(await host.recall(chat, { handle: `m${n}.0` })).toEndWith(chat.rows[n].calls[0].result)
    expect([host.notices, await storeFindings()]).toEqual([[], [expect.stringMatching(/^ok/)]])
    await host.stop()
  })

  test("a folder of patches that cannot be written does not stop the folding", async () => {
    mkdirSync(join(home(), "data/secateur"), { recursive: true })
    writeFileSync(join(home(), "data/secateur/patches"), "")
    const host = await start()
    expect([(await host.request(longChat(60))).join(""), host.notices]).toEqual([
      expect.stringContaining("<secateur-checkpoint>"),
      [],
    ])
    await host.stop()
  })

  test.each([
    ["the same greeting", ""],
    ["a greeting that the engine cannot read", 's/"directory"/"place"/;'],
  ])("a plugin of another version, with %s, is told so", async (_, change) => {
    engines.watch(
      `{ read -r hello; printf '%s\\n' "$hello" | sed '${change}s/"version":"/&9/'; exec cat; } | '${SECATEUR_BINARY}' serve; exit`,
    )
    const host = await start()
    for (const steps of [1, 2]) expect(await host.request(longChat(steps))).toHaveLength(1 + 2 * steps)
    expect(host.notices).toEqual([
      expect.stringMatching(/The plugin is 9[\d.]+ and the engine is .* Run `secateur install`/),
    ])
    await host.stop()
  })

  test("no log and no warning quotes the transcript, and by default there is no log", async () => {
    const log = join(home(), "data/secateur/debug.log")
    const quiet = await start()
    await quiet.request(longChat(1))
    await quiet.stop()
    expect(existsSync(log)).toBe(false)

    mkdirSync(join(home(), "config/opencode"), { recursive: true })
    writeFileSync(join(home(), "config/opencode/secateur.jsonc"), '{ "debug": true }')
    const [host, chat] = [await start(), longChat(60, "quokka ".repeat(900))]
    await host.request(chat)
    await host.recall(chat, { query: "quokka" })
    await host.recall(chat, { handle: "quokka" }).catch(() => {})
    inStore(`UPDATE operation SET actor = '"quokka"'`)
    inStore("UPDATE session SET revision = 0")
    await host.request(chat)
    const other = { id: "ses_b", rows: [{ id: "msg_0", time: 9, kind: "user", text: "Another task." }] }
    await host.request(other)
    other.rows.push({ id: "msg_1", time: "quokka", kind: "step", calls: [], text: ["quokka"] })
    await host.request(other)
    await host.stop()
    expect(host.notices).toEqual([expect.stringContaining("damaged record"), expect.stringContaining("invalid type")])
    expect(readFileSync(log, "utf8")).toContain("tool recall")
    expect(readFileSync(log, "utf8") + host.notices).not.toContain("quokka")
  })

  test("a mistake in the settings is shown, and the rest applies", async () => {
    mkdirSync(join(home(), "config/opencode"), { recursive: true })
    writeFileSync(
      join(home(), "config/opencode/secateur.jsonc"),
      '{ "tailStep": 3, "models": { "*": { "window": 16000 } } }',
    )
    const host = await start()
    const blocks = await host.request(longChat(12))
    expect(host.notices).toEqual([expect.stringMatching(/secateur\.jsonc.*tailStep.*tailSteps/)])
    expect(blocks.join("")).toContain("<secateur-checkpoint>")
    await host.stop()
  })

  test("half of a surrogate pair, where the host cut an output, is no obstacle", async () => {
    const host = await start()
    const chat = longChat(300, `${"some words here\n".repeat(400)}\ud83d`)
    await host.request(chat)
    expect(await host.recall(chat, { handle: "m1.0", offset: -2 })).toEndWith("\n\ufffd")
    expect(host.notices).toEqual([])
    await host.stop()
  })

  test("a misused recall says how to succeed", async () => {
    const host = await start()
    const chat = longChat(2)
    await host.request(chat)
    await expect(host.recall(chat, {})).rejects.toThrow("Give a query")
    await expect(host.recall(chat, { handle: "m99.0" })).rejects.toThrow("Give recall a query")
    await expect(host.recall(chat, { handle: "m1", offset: "end" })).rejects.toThrow("offset")
    await host.stop()
  })
})

test("an engine that is stuck when its host is killed ends by itself", async () => {
  const call = (method: string, params: object) => JSON.stringify({ id: 1, method, params })
  const hello = call("hello", { host: "v2", directory: home(), version: "" })
  // Opening a pipe that nobody writes to takes for ever.
  const stuck = call("command", { line: "rescue --file pipe", confirmed: false, now: 0 })
  const script = `mkfifo pipe; printf '%s\\n' '${hello}' '${stuck}' | '${SECATEUR_BINARY}' serve >replies & echo $! >pid; wait`
  const host = Bun.spawn(["sh", "-c", script], { cwd: home(), env: process.env })
  await eventually(() => ["replies", "pid"].every((name) => Bun.file(join(home(), name)).size > 0))
  const engine = Number(readFileSync(join(home(), "pid")))
  expect(isRunning(engine)).toBe(true)
  host.kill("SIGKILL")
  const ended = await eventually(() => !isRunning(engine))
  if (!ended) signalIfAlive(engine, "SIGKILL")
  expect(ended).toBe(true)
})
