// The user's commands, as `/context …` and in a shell.
import { expect, test } from "bun:test"
import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { random, seeds } from "../random.ts"
import { Agent, stopAgentsAfterEach } from "./agent.ts"
import { useScratchHome } from "./home.ts"
import { expectPointersToLead, hasLoopNote, isPointer } from "./requests.ts"

const home = useScratchHome()
stopAgentsAfterEach()

function shell(agent: Agent, ...words: string[]) {
  const { stdout, stderr } = Bun.spawnSync([process.env.SECATEUR_BIN, ...words, "--session", agent.chat.id], {
    env: process.env,
    cwd: home(),
  })
  return `${stdout}${stderr}`
}

const VERDICTS = JSON.stringify([
  { turn: 1, class: "main", gist: "Read the parser." },
  { turn: 2, class: "side", topic: "The logo", gist: "Looked at the logo." },
])

test("see: status, consumers, stats, memory, history and why", async () => {
  const agent = await Agent.afterThreeTurns()
  expect(await agent.run("")).toContain("Goal: Fix the parser.")
  expect(await agent.run("why")).toStartWith("No request has missed")
  await agent.run("crop m1.1 --apply")
  expect(await agent.run("why")).toContain("0 requests ago, after a rewrite, because an edit could not wait")
  expect(await agent.run("history --tree")).toBe("1 user: hide m1.1 (head)")
  expect(await agent.run("memory goal")).toBe('"Fix the parser."')
  expect(await agent.run("stats")).toMatch(/^1 session, \d+ requests, 1 rewrite/)
  expect(await agent.run("consumers")).toMatch(
    /tool results[\s\S]*system prompt: base prompt[\s\S]*By tool[\s\S]*file2\.txt/,
  )
  const { total, categories } = JSON.parse(shell(agent, "consumers", "--json"))
  expect([total, categories.reduce((sum, { tokens }) => sum + tokens, 0)]).toEqual(
    Array(2).fill(JSON.parse(shell(agent, "status", "--json")).prompt.total),
  )
  expect(await agent.run("help")).toContain("decompress")
  expect(await agent.run("statsu")).toMatch(/^failed: [\s\S]*similar/)
})

test("cut: crop previews before it applies, and keeps what it is told to", async () => {
  const agent = await Agent.start()
  await agent.say("One.")
  for (const lines of [300, 900, 600]) await agent.read(lines)
  agent.answer()
  await agent.turn("Two.", 1)
  await agent.say("Three.")
  await agent.read()
  const gone = () => [1, 2, 3, 6, 9].filter((n) => !agent.shows(`content ${n}.`))
  expect(await agent.run("crop --top")).toMatch(/Would crop:\n {2}m2\.1[\s\S]*pays back in \d+ requests[\s\S]*--apply/)
  expect([await agent.run("crop --auto --apply"), gone()]).toEqual([expect.stringContaining("No result qualifies"), []])
  await agent.run("crop --top --keep *file2* --apply")
  expect(gone()).toEqual([3])
  await agent.run("crop --auto --min-tokens 500 --older-than 2 --apply")
  expect(gone()).toEqual([1, 2, 3])
  expect(shell(agent, "sweep")).toContain("Cropped:\n  m9.1")
  await agent.request()
  expect(gone()).toEqual([1, 2, 3, 9])
  await agent.run("sweep 5")
  expect(gone()).toEqual([1, 2, 3, 6, 9])
})

/** Ends turn 4 with a result and three failures, and repeats that result in turn 5. */
async function addRiders(agent: Agent) {
  const same = { path: "/p/same.txt", result: "the same line\n".repeat(200) }
  await agent.read(0, same)
  for (let n = 0; n < 3; n++) await agent.read(0, { path: "/p/gone.txt", result: "No such file.", failed: true })
  agent.answer()
  await agent.say("Look again.")
  await agent.read(0, same)
  expect([agent.blocks.some(hasLoopNote), agent.blocks.some(isPointer)]).toEqual([true, true])
}

test.each(seeds(process.env.SEEDS ?? 6))(
  "any sequence of operations, undone, gives the original request (seed %d)",
  async (seed) => {
    const [agent, pick] = [await Agent.afterThreeTurns(), random(seed)]
    if (seed % 2) await agent.untilRewrite()
    const first = agent.chat.rows.length
    await addRiders(agent)
    const [original, { length }] = [agent.blocks, agent.chat.rows]
    const part = () => `m${pick(2) ? pick(length) : first + pick(length - first)}.${pick(2)}`
    const lines = [
      () => `crop ${part()} --apply`,
      () => `pin ${part()}`,
      () => `unpin ${part()}`,
      () => `restore ${part()}`,
      () => `sweep ${1 + pick(4)}`,
      () => `purge ${1 + pick(4)}`,
      () => `objective Goal ${pick(9)}`,
      () => "now",
      () => "compress",
      () => "decompress 1",
      () => "recompress 1",
      () => "reset",
      () => "focus",
      () => "undo",
      () => "redo",
    ]
    const seen = new Set()
    for (let n = 0; n < 25; n++) {
      const line = lines[pick(lines.length)]()
      agent.host.answers.splice(0, 1, line === "focus" ? VERDICTS : '{"topic":"Reads","summary":"Some files."}')
      await agent.run(line)
      await expectPointersToLead(agent.host, agent.chat, agent.blocks)
      seen.add(agent.blocks.join())
    }
    expect(seen.size).toBeGreaterThan(3)
    while ((await agent.run("undo")).startsWith("Undone"));
    expect(agent.blocks).toEqual(original)
  },
)

test("restore: what comes back stays through folds, unless it would overflow", async () => {
  const agent = await Agent.afterThreeTurns()
  agent.host.answers.push('Sure:\n```json\n{"topic":"Early reads","summary":"Nothing of note."}\n```')
  expect(await agent.run("compress the parser's API")).toStartWith("Compressed m1..m12")
  expect(agent.host.drafts[0].prompt).toContain("focus on: the parser's API")
  expect(await agent.run("decompress")).toMatch(/s1 {2}m1\.\.m12 {2}[\d,]+ tokens {2}Early reads/)
  const [handle] = (await agent.run("recall file3.txt")).split(" ")
  const hash = (await agent.tool("recall", { handle })).match(/hash (\w+)/)[1]
  expect(await agent.run(`deref ${hash}`)).toStartWith("content 3.")

  await agent.untilRewrite()
  await agent.run("decompress s1")
  await agent.untilRewrite()
  expect([agent.shows("content 3."), await agent.run("recompress")]).toEqual([true, expect.stringContaining("s1")])
  await agent.run("recompress 1")
  expect(agent.shows("content 3.")).toBe(false)
  for (let n = 0; n < 20; n++) await agent.read(900)
  expect(await agent.run(`restore m1..m${agent.chat.rows.length - 1}`)).toMatch(/^failed: that would make the prompt/)
})

test("keep: pins have a budget, and the objective, threads and facts can be changed", async () => {
  const agent = await Agent.afterThreeTurns({ pinTokens: 1_000 })
  await agent.untilRewrite()
  await agent.run("pin m1.1")
  expect([agent.shows("content 1."), await agent.run("pin m2.1")]).toEqual([
    true,
    expect.stringContaining("failed: pins would take"),
  ])
  await agent.untilRewrite()
  expect([agent.shows("content 1."), await agent.run("pin")]).toEqual([true, expect.stringContaining("m1.1  pinned")])
  await agent.run("unpin file1.txt")
  expect(agent.shows("content 1.")).toBe(false)

  await agent.run("objective Don't touch --force flags")
  expect(agent.checkpoint).toContain(`goal: "Don't touch --force flags"`)
  await agent.memory("patch", { facts: { port: "1", host: "a" }, open: ["x", "y"], project: { build: "make" } })
  for (const entry of ["facts.port", "open.1", "project.build"])
    expect(await agent.run(`forget ${entry}`)).toStartWith("Forgotten")
  expect(agent.checkpoint).toContain('facts: {"host":"a"}\nopen: ["y"]\n\n')
  await agent.memory("park", { title: "Slow \u001b[2J test" })
  expect(await agent.run("threads 1 deferred")).toBe("1 [deferred, medium, other] Slow [2J test")
  expect(await agent.run("threads --status parked")).toBe("No thread has that status.")
})

test("tidy: a cheaper model does it, and an unusable answer changes nothing", async () => {
  const agent = await Agent.afterThreeTurns({ helperModel: "p/cheap/v2" })
  const original = agent.blocks
  agent.host.answers.push("I cannot.", '[{"turn":99,"class":"side"}]', VERDICTS, "The lexer.", VERDICTS, VERDICTS)
  for (const line of ["compress", "focus"])
    expect(await agent.run(line)).toStartWith("failed: The model's answer was not usable")
  expect(await agent.run("classify")).toContain("t2  side  The logo")
  expect(await agent.run("btw what's broken?")).toBe("The lexer.")
  expect([agent.blocks, agent.host.drafts.map(({ model }) => model.id)]).toEqual([
    original,
    ["cheap/v2", "cheap/v2", "cheap/v2", "claude-4"],
  ])

  expect(shell(agent, "focus")).toContain("before this session's next request")
  await agent.request()
  expect(agent.host.toasts).toEqual([expect.stringContaining("Parked 1 side thread.\n  The logo")])
  expect(["content 1.", "Reading 1.", "Reading 7.", "Looked at the logo."].map((text) => agent.shows(text))).toEqual([
    false,
    true,
    false,
    true,
  ])
  expect(await agent.run("focus --rewrite")).toStartWith("confirm:")
  await agent.run("focus --rewrite", true)
  expect(["Reading 1.", "Read the parser.", "Fix the parser."].map((text) => agent.shows(text))).toEqual([
    false,
    true,
    true,
  ])
})

test("control: off, on, manual, profile and resume", async () => {
  const agent = await Agent.afterThreeTurns({
    profiles: { lean: { mode: "window" }, deep: { workingSet: 3 } },
    defaultProfile: "deep",
    models: { "claude-4": { profile: "lean" } },
  })
  await agent.run("crop m1.1 --apply")
  await agent.run("off")
  expect([agent.shows("content 1."), await agent.memory("stats")]).toEqual([
    true,
    "refused: Secateur is switched off in this session.",
  ])
  await agent.run("on")
  expect(agent.shows("content 1.")).toBe(false)
  expect(await agent.run("profile")).toStartWith("Profile lean (for this model)")
  expect(await agent.run("status")).toContain("window mode")
  expect(await agent.run("profile base")).toStartWith("Profile base (pinned)")
  expect(await agent.run("profile huge")).toContain("choose among auto, base, deep, lean")
  await agent.run("manual on")
  for (let n = 0; n < 30; n++) expect(await agent.read()).toBe(true)
  expect(await agent.context("hide", "m2.1")).toContain("manual mode")
  await agent.run("manual off")
  await agent.untilRewrite()
  expect(agent.checkpoint).not.toBe("")
  await agent.run("resume")
  expect([agent.host.resumed.length, shell(agent, "resume")]).toEqual([
    1,
    expect.stringContaining("only inside OpenCode"),
  ])
})

test("with a fold waiting, each edit starts from the size that the last one left", async () => {
  const agent = await Agent.afterThreeTurns()
  const sizes = []
  for (const line of ["now", "restore t1", "undo"])
    sizes.push((await agent.host.command(agent.chat, line)).text.match(/from ([\d,]+) to ([\d,]+)/).slice(1))
  const [[, folded], [, restored]] = sizes
  expect(sizes.slice(1)).toEqual([
    [folded, restored],
    [restored, folded],
  ])
})

test("purge can be undone, and with --forever leaves no copy", async () => {
  const agent = await Agent.start()
  await agent.turn("Start.", 2)
  await agent.say("The password is swordfish77.")
  await agent.read(9, { result: `token hunter2secret${" and more".repeat(900)}` })
  agent.answer()
  for (const prompt of ["Three.", "Four.", "Five.", "Six."]) await agent.turn(prompt, 3)
  await agent.say("Seven.")
  await agent.run("now")
  await agent.run("purge 2")
  expect(agent.shows("swordfish77")).toBe(false)
  await agent.run("undo")
  expect([agent.shows("swordfish77"), await agent.run("recall hunter2secret")]).toEqual([
    true,
    expect.stringContaining("m5.1"),
  ])
  expect(await agent.run("purge 7")).toContain("current turn")
  expect(shell(agent, "purge", "2", "--forever")).toContain("Add --yes")
  expect(await agent.run("purge t2 --forever", true)).toContain("OpenCode keeps its own copy")
  await agent.read()
  expect([agent.shows("swordfish77"), agent.shows("hunter2"), await agent.run("recall hunter2secret")]).toEqual([
    false,
    false,
    expect.stringContaining("Nothing folded"),
  ])
  const files = readdirSync(join(home(), "data"), { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  )
  expect(
    files.filter((file) => /swordfish77|hunter2secret/.test(readFileSync(join(file.parentPath, file.name), "latin1"))),
  ).toEqual([])
})

test("a mistake is answered with what would work", async () => {
  const agent = await Agent.afterThreeTurns()
  await agent.run("purge T1")
  const replies = {
    help: "See and steer the context.",
    doctor: "only in a shell: `secateur doctor`",
    statsu: "`/context help` lists the commands.",
    "purge 1": "turn 1 is out of the prompt already",
    forget: "name what to forget",
    "forget notes": "notes is empty already",
    "threads finished": "neither a thread's number nor a status",
    "compress --range m17..m18": "Nothing in that range can be compressed",
    "objective -h": "Usage:",
    "pin 7": "Pinned 2 parts, from m7.0 to m7.1.",
    pin: "m7.0  pinned  the assistant's message\n  m7.1  pinned  read file7.txt\n",
    "recall parser": "m0.0 your message,",
    "deref t1": 'm1.1 read file1.txt: "content 1.',
  }
  for (const [line, reply] of Object.entries(replies)) expect(await agent.run(line)).toContain(reply)
  await agent.run("off")
  expect(await agent.run("sweep 1")).toEndWith("the prompt changes only after `on`.")
  expect(await agent.run("status")).toContain("the last request that Secateur managed")
})

test("prose may be quoted or hold a flag, and its summary can be exported", async () => {
  const agent = await Agent.afterThreeTurns()
  await agent.run('objective "Ship it"')
  expect(await agent.run("goal")).toBe("Ship it")
  expect(await agent.run('objective "Ship" it')).not.toContain("pays back")
  expect(await agent.run("goal")).toBe('"Ship" it')

  agent.host.answers.push('{"topic":"Reads","summary":"Nothing odd."}')
  expect(await agent.run("compress keep the --force flag")).toStartWith("Compressed")
  expect(JSON.stringify(agent.host.drafts)).toContain("focus on: keep the --force flag")
  const file = join(home(), "summaries.md")
  expect(await agent.run(`acp export ${file}`)).toBe(`Wrote ${file}`)
  expect(readFileSync(file, "utf8")).toMatch(/\n## s1: Reads \(m1\.\.m\d+\)\n\nNothing odd\.\n$/)
})

test("threads are printed in full, and changed in either word order", async () => {
  const agent = await Agent.afterThreeTurns()
  const description = `${"Long. ".repeat(50)}The end.`
  await agent.memory("park", { title: "Slow", description, relatedFiles: ["a.ts"] })
  expect(await agent.run("threads 1")).toContain(`Slow\n${description}\nFiles: a.ts\n`)
  expect(await agent.run("threads resolve 1")).toStartWith("1 [resolved")
  expect(await agent.run("threads parked")).toBe("No thread has that status.")
  expect(await agent.run("threads all")).toStartWith("1 [resolved")
})

test("a classification with slips in its JSON is still used", async () => {
  const agent = await Agent.afterThreeTurns()
  agent.host.answers.push('Turns [1]:\n[{"turn":"t1","class":"Main","topic":null,"gist":"Read\nit."}]')
  expect(await agent.run("classify")).toBe("  t1  main  Read it.")
})

test("restoring a folded step by name points to recall", async () => {
  const agent = await Agent.start({ mode: "window", windowTokens: 4_000 })
  for (const prompt of ["One.", "Two.", "Three.", "Four."]) await agent.turn(prompt, 4)
  expect(await agent.run("restore file2.txt")).toContain("Search those with recall")
})

test("ContextOS's and Frankencode's slash commands run ours", async () => {
  const agent = await Agent.afterThreeTurns({ aliases: ["contextos", "frankencode"] })
  for (const [theirs, ours] of [
    ["heartbeat-lite", "heartbeat"],
    ["reset-context", "reset"],
    ["focus-rewrite-history", "focus --rewrite"],
    ["snapshot-guard --help", "guard --help"],
    ["budget-check --help", "budget --help"],
  ] as const)
    expect(await agent.run(theirs)).toBe(await agent.run(ours))
})

test("an undo before the next request costs nothing, and the cache is not called cold", async () => {
  const agent = await Agent.afterThreeTurns()
  await agent.host.command(agent.chat, "crop m1.1 --apply")
  expect(await agent.run("undo")).toEndWith("tokens. That costs nothing.")
})

test("`why` leaves out the first request, and until usage comes, the tools that a rewrite keeps cached", async () => {
  const agent = await Agent.afterThreeTurns({ constraints: ["Never push."] })
  expect(await agent.run("why")).toBe("No request has missed the cache since the first.")
  await agent.run("crop m1.1 --apply")
  const number = (text: string, pattern: RegExp) => Number(text.match(pattern)?.[1].replaceAll(",", ""))
  const status = await agent.run("status")
  const history = number(status, /Prompt: ([\d,]+)/) - number(status, /([\d,]+) +system prompt and tools/)
  expect(number(await agent.run("why"), /Writing about ([\d,]+)/)).toBe(history)
})
