// Servers that take less than the hosts are told.
import { describe, expect, test } from "bun:test"
import { randomBytes } from "node:crypto"
import { eventually } from "./host/processes.ts"
import { occurrences, type Prompt, promptTokens } from "./provider/prompt.ts"
import type { Exchange } from "./provider/provider.ts"
import { CRAMPED_MODEL, OVERSTATED, SMALL_MODEL } from "./support/models.ts"
import { HOSTS, type Rig, useRig } from "./support/rig.ts"
import { newestResult } from "./support/view.ts"
import { IMAGE } from "./support/work.ts"

const TASK = "Audit every module under src."

const stepsOf = (exchanges: Exchange[]) => exchanges.filter(({ purpose }) => purpose === "step")
/** One mark for each step's request: `x` if it was too large for the server. */
const pattern = (exchanges: Exchange[]) =>
  stepsOf(exchanges)
    .map(({ overflows }) => (overflows ? "x" : "."))
    .join("")

async function expectWarning({ server }: Rig, text: RegExp): Promise<void> {
  await eventually(() => text.test(server.warnings.join("\n")))
  expect(server.warnings.join("\n")).toMatch(text)
}

for (const host of HOSTS) {
  describe(host.name, () => {
    const rig = useRig("limits", host)

    test("an overflow leads to one smaller retry, and later prompts stay under it", async () => {
      const session = await rig().session(OVERSTATED.window)
      await session.prompt(TASK, rig().work.reads(2))
      const { exchanges, prompts } = await session.prompt("Go on.", rig().work.reads(30))
      expect(pattern(exchanges)).toMatch(/^\.+x\.{15,}$/)
      const retry = prompts[pattern(exchanges).indexOf("x") + 1] as Prompt
      expect([occurrences(retry, TASK), /wren\d+x/.test(newestResult(retry))]).toEqual([1, true])
      await expectWarning(rig(), /claude-sonnet-4-6 refused about 2\d,\d+ tokens/)
    })

    test("one step's results that overflow on their own are cut for the retry", async () => {
      const { work } = rig()
      const session = await rig().session(OVERSTATED.window)
      const calls = [1, 2, 3].map(() => host.tools.read(work.file({ bytes: 45_000 }).path))
      const { exchanges, last } = await session.prompt(TASK, [{ calls }])
      expect(pattern(exchanges)).toBe(".x.")
      expect(occurrences(last, "characters cut to fit the window", "result")).toBe(3)
    })

    test("a request refused for its bytes is retried with fewer images, and the window stays", async () => {
      const { sandbox, work } = rig()
      const session = await rig().session(OVERSTATED.bytes)
      const shot = (n: number) => {
        const picture = Buffer.concat([Buffer.from(IMAGE, "base64"), randomBytes(180_000)])
        return { calls: [host.tools.read(sandbox.writeProjectFile(`shot${n}.png`, picture))] }
      }
      const { exchanges } = await session.prompt(TASK, [1, 2, 3, 4, 5, 6, 7, 8, 9].map(shot))
      expect(pattern(exchanges)).toMatch(/^\.+x\.{5,}$/)
      const { last } = await session.prompt("Go on.", [work.read(work.file({ bytes: 45_000 }))])
      expect(newestResult(last).length).toBeGreaterThan(45_000)
      await expectWarning(rig(), /proxied refused a request with [\d,]+ KB/)
    })

    // OpenCode 2 has a smaller prompt, and never compacts after a final answer.
    const hopeless = host.generation === 1 ? [OVERSTATED.tiny, CRAMPED_MODEL] : [OVERSTATED.tiny]
    test.each(hopeless)("when nothing fits $id, the turn stops and says why", async (model) => {
      const session = await rig().session(model)
      for (const text of [TASK, "Try again."]) expect(stepsOf(await session.attempt(text)).length).toBeWithin(1, 4)
      await expectWarning(rig(), new RegExp(`No request fits chat/${model.id}`))
    })

    test("a server that truncates silently is named, and then gets what it can take", async () => {
      const session = await rig().session(OVERSTATED.silent)
      const { exchanges } = await session.prompt(TASK, rig().work.reads(36))
      expect(pattern(exchanges)).toMatch(/^\.+x{3,12}\.{15,}$/)
      await expectWarning(rig(), /chat\/silent seems to truncate prompts: its count has stopped at 1[678],\d+ tokens/)
    })

    test("an aborted request and a compaction by hand are no overflow", async () => {
      const { provider, work, server } = rig()
      const [session, warnings] = [await rig().session(OVERSTATED.window), server.warnings]
      await session.prompt(TASK, work.reads(3))
      const before = provider.exchanges.length
      await session.abort("Stop.", [{ stops: { after: "nothing" } }], () => provider.exchanges.length > before)
      await session.compact()
      await session.prompt("Go on.")
      expect(server.warnings).toEqual(warnings)
    })
  })

  describe(`${host.name} without its compaction`, () => {
    const rig = useRig("limits-uncompacted", host, (sandbox) =>
      sandbox.writeProjectFile("opencode.json", JSON.stringify({ compaction: { auto: false } })),
    )

    test("an overflow ends the turn, and the next prompt goes through", async () => {
      const { work } = rig()
      const session = await rig().session(OVERSTATED.window)
      const calls = [1, 2].map(() => host.tools.read(work.file({ bytes: 45_000 }).path))
      expect(pattern(await session.attempt(TASK, [{ calls }]))).toBe(".x")
      expect(pattern((await session.prompt("Go on.")).exchanges)).toBe(".")
    })

    test("a result larger than the window is cut before it is sent, and recall gives the rest", async () => {
      const { work } = rig()
      const session = await rig().session(SMALL_MODEL)
      const lines = Array.from({ length: 1_900 }, (_, n) => `${n} ${randomBytes(9).toString("hex")}`)
      const dense = rig().sandbox.writeProjectFile("dense.txt", lines.join("\n"))
      const calls = [
        host.tools.shell(`cat ${dense}`),
        ...[1, 2].map(() => work.read(work.file({ bytes: 48_000 })).calls[0]),
      ]
      let [cut, page] = ["", ""]
      function* steps() {
        yield { calls }
        cut = session.latest.blocks.find(({ kind }) => kind === "result")?.text ?? ""
        const [, handle, offset] = cut.match(/recall (m[\d.]+), offset (\d+)/) ?? []
        yield { calls: [{ tool: "recall", input: { handle, offset: Number(offset), limit: 4_000 } }] }
        page = newestResult(session.latest)
      }
      const { prompts } = await session.prompt(TASK, steps())
      expect(promptTokens(prompts[1] as Prompt)).toBeLessThan(SMALL_MODEL.window - SMALL_MODEL.maxOutput)
      const next = cut.slice(0, cut.indexOf("\n[secateur:")).length
      expect(page).toContain(lines.join("\n").slice(next, next + 3_000))
    })
  })
}
