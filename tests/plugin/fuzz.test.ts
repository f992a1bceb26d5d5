// Seeded nonsense for each parser. The engine may refuse any of it, and must outlive all of it.
import { describe, expect, setDefaultTimeout, test } from "bun:test"
import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { SECATEUR_BINARY } from "../e2e/host/binaries.ts"
import { type Pick, random, seeds } from "../random.ts"
import { Agent, stopAgentsAfterEach } from "./agent.ts"
import { useScratchHome } from "./home.ts"
import { type Chat, opencode1, opencode2 } from "./hosts.ts"
import { inStore } from "./store.ts"

stopAgentsAfterEach()
const home = useScratchHome()
setDefaultTimeout(300_000)

const oneOf = <T>(pick: Pick, choices: T[]) => choices[pick(choices.length)]

const NUMBERS =
  "0 1 2 3 7 19 -1 -2 4294967295 4294967296 9223372036854775807 -9223372036854775808 18446744073709551615 1e308"
const PIECES = [
  ...NUMBERS.split(" "),
  ..."m t s T parent: . .. - – / \\ \" ' ` * ** { } [ ] , = -- read file1.txt content deadbeef é İ 缓存 😀".split(" "),
  ..."m1.1 m8 t1 t2 s1 m1..m4 t1-t2 m4294967295 t4294967295 m1.4294967295".split(" "),
  ...["\0", "\ud83d", "\u001b[2J", "\u0301", "\n", " ", " ", " "],
]
const target = (pick: Pick) => Array.from({ length: 1 + pick(pick(2) ? 1 : 5) }, () => oneOf(pick, PIECES)).join("")

/** Runs one engine on `input`, and returns its replies. */
async function serve(input: Buffer | Blob, data = "data") {
  const env = { ...process.env, XDG_DATA_HOME: join(home(), data) }
  const engine = Bun.spawn([SECATEUR_BINARY, "serve"], { env, stdin: input, stderr: "pipe" })
  const [output, errors] = await Promise.all([engine.stdout.text(), engine.stderr.text()])
  expect([errors, await engine.exited]).toEqual(["", 0])
  return output.split("\n").flatMap((line) => (line ? JSON.parse(line) : []))
}

/** The lines that the plugin writes during a session with a fold, a compaction and a fork. */
async function recordedLines(start: typeof opencode1): Promise<string[]> {
  const record = join(home(), "lines")
  process.env.SECATEUR_BIN = join(home(), "engine")
  writeFileSync(process.env.SECATEUR_BIN, `#!/bin/sh\ntee '${record}' | '${SECATEUR_BINARY}' serve\n`, { mode: 0o700 })
  const host = await start()
  const chat: Chat = { id: "ses_a", rows: [{ id: "m0", time: 0, kind: "user", text: "Go." }] }
  for (let n = 1; n <= 8; n++) {
    const calls = [{ id: "c", path: `/p/${n}`, result: `${n} ${"some words\n".repeat(300)}` }]
    chat.rows.push({ id: `m${n}`, time: n, kind: "step", text: "So.", tokens: 3_000 + 800 * n, calls })
    if (n % 2 === 0) await host.request(chat)
  }
  await host.compact(chat, 1)
  chat.rows.push({ id: "m9", time: 9, kind: "compaction" }, { id: "m10", time: 999, kind: "user", text: "On." })
  await host.request(chat)
  await host.request({ id: "ses_b", forkOf: chat.id, rows: chat.rows.map((row) => ({ ...row, id: `${row.id}f` })) })
  await host.recall(chat, { handle: "m1.1", offset: 5, limit: 9 })
  await host.stop()
  return readFileSync(record, "utf8").trimEnd().split("\n")
}

/** Most changes leave JSON of the right shape, so that they get past the parser. */
function mutated(pick: Pick, line: string): Buffer {
  const bytes = Buffer.from(line)
  if (pick(12) === 0) return bytes.subarray(0, pick(bytes.length))
  if (pick(12) === 0) return bytes.fill(11 + pick(245), ...((at) => [at, at + 1])(pick(bytes.length)))
  const values = [...line.matchAll(/(?<=[:,[])(-?[\d.]+|"(?:[^"\\]|\\.)*"|true|false|null)(?=[,\]}])/g)].slice(3)
  const { 0: old, index } = oneOf(pick, values)
  const alike = old.startsWith('"')
    ? oneOf(pick, [JSON.stringify(target(pick)), '""', oneOf(pick, values)[0]])
    : /\d/.test(old)
      ? oneOf(pick, NUMBERS.split(" "))
      : `${old !== "true"}`
  const value = pick(8) ? alike : oneOf(pick, ["null", "[]", "{}", `${"[".repeat(5_000)}${"]".repeat(5_000)}`])
  return Buffer.from(line.slice(0, index) + value + line.slice(index + old.length))
}

describe.each(seeds(process.env.FUZZ_SEEDS ?? 1))("seed %d", (seed) => {
  test.each([opencode1, opencode2])("each of %p's lines gets one reply, however it is changed", async (start) => {
    const [pick, [hello, ...lines]] = [random(seed), await recordedLines(start)]
    const input = [Buffer.from(hello)]
    for (let round = 0; round < 40; round++) {
      for (const line of lines.map((line) => line.replaceAll("ses_", `ses_${round}`)))
        input.push(pick(4) ? Buffer.from(line) : mutated(pick, line))
    }
    const replies = await serve(Buffer.concat(input.flatMap((line) => [line, Buffer.from("\n")])), "other")
    expect(replies).toHaveLength(input.length)
    expect(replies.filter((reply) => reply.result?.patch).length).toBeGreaterThan(40)
  })

  test("no command and no call of a tool ends the engine or spoils the session", async () => {
    const [pick, agent] = [random(seed), await Agent.afterThreeTurns()]
    const help = async (line: string) => (await agent.host.command(agent.chat, line)).text
    // These read the host's history, or write into the project.
    const aside = ["help", "insights", "budget", "rescue", "intake", "continue", "guard"]
    const verbs = [...(await help("help")).matchAll(/^ {2}([a-z]+) /gm)].map(([, verb]) => verb)
    const grammar: [string, string[]][] = []
    for (const verb of verbs.filter((verb) => !aside.includes(verb)))
      grammar.push([verb, (await help(`help ${verb}`)).match(/--(?!help)[a-z-]+/g)])
    expect(grammar.length).toBeGreaterThan(25)
    const actions = "compress archive hide unhide replace annotate mark checkout fork list tree".split(" ")
    const number = () => Number(oneOf(pick, NUMBERS.split(" ")))
    const deeds = [
      async () => {
        const [verb, options] = oneOf(pick, grammar)
        const words = Array.from({ length: pick(4) }, () => (pick(2) ? target(pick) : oneOf(pick, options)))
        agent.host.answers.splice(0, 1, target(pick))
        return (await agent.host.command(agent.chat, [verb, ...words].join(" "), pick(2) === 0)).text
      },
      async () =>
        (await agent.host.command(agent.chat, `${oneOf(pick, ["pin", "crop --apply", "restore"])} ${target(pick)}`))
          .text,
      () =>
        agent.context(
          oneOf(pick, actions),
          target(pick),
          oneOf(pick, ["", "ephemeral ", "discardable "]) + target(pick),
        ),
      () =>
        agent.tool("recall", { [oneOf(pick, ["handle", "query"])]: target(pick), offset: number(), limit: number() }),
    ]
    for (let round = 1; round <= 400; round++) {
      expect(await deeds[Math.max(pick(5) - 1, 0)]()).not.toContain("the engine ended")
      if (round % 20 > 0) continue
      await agent.run("on")
      await (round % 100 ? agent.read(20) : agent.say("And then?"))
    }
    expect(inStore("SELECT count(*) FROM operation WHERE actor = '\"user\"'")[0]).toBeGreaterThan(3)
  })
})

test("a line past the limit is refused, and the next one is answered", async () => {
  const hello = JSON.stringify({ id: 2, method: "hello", params: { host: "v2", directory: "/p", version: "" } })
  const replies = await serve(new Blob(['{"id":1,"', Buffer.alloc(256 << 20, "x"), `\n${hello}\n`]))
  expect(replies).toMatchObject([
    { id: 1, error: { message: expect.stringContaining("more than 256 MiB") } },
    { id: 2, result: { enabled: true } },
  ])
})

test("a time that no clock shows is refused", async () => {
  const open = (now: string) =>
    `{"id":1,"method":"open","params":{"session":"s","forkOf":[],"ids":[],"compacting":false,"now":${now}}}\n`
  const replies = await serve(new Blob(["-9223372036854775808", "9223372036854775807"].map(open)))
  expect(replies.map(({ error }) => error.message)).toEqual(Array(2).fill(expect.stringContaining("no clock shows")))
})

test("our tools' arguments have a limit on nesting, and other tools' have none", async () => {
  const nested = (levels: number) => JSON.parse(`${"[".repeat(levels)}${"]".repeat(levels)}`)
  for (const host of [await opencode1(), await opencode2()]) {
    const calls = [{ id: "c", path: nested(1_000), result: "Went deep." }]
    const rows = [
      { id: "a", time: 1, kind: "user", text: "Go." },
      { id: "b", time: 2, kind: "step", calls },
    ]
    const chat = { id: `ses_${Number("tools" in host)}`, rows }
    await host.request(chat)
    expect([await host.recall(chat, { handle: "m1.0", more: nested(124) }), host.notices]).toEqual([
      expect.stringContaining("Went deep."),
      [],
    ])
    await expect(host.recall(chat, { handle: "m1.0", more: nested(125) })).rejects.toThrow("recursion limit")
    await host.stop()
  }
})
