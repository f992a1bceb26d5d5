// The model's tools and the user's commands, the latter typed into each host's own terminal interface.
import { beforeAll, describe, expect, test } from "bun:test"
import type { Screen } from "./host/screen.ts"
import { divergence, occurrences } from "./provider/prompt.ts"
import { LARGE_MODELS } from "./support/models.ts"
import { HOSTS, useRig } from "./support/rig.ts"
import type { Session } from "./support/session.ts"
import { checkpointOf, newestResult, prefixBreaks, shows } from "./support/view.ts"

const use = (tool: string, input: object) => ({ calls: [{ tool, input }] })

for (const host of HOSTS) {
  describe(host.name, () => {
    const rig = useRig("steering", host)
    let session: Session
    beforeAll(async () => {
      session = await rig().session(LARGE_MODELS.anthropic)
    })

    test("a memory patch and a compression keep the prefix, then reach the checkpoint", async () => {
      const { work, sandbox } = rig()
      const other = await rig().session(LARGE_MODELS.chat)
      const first = await other.prompt("Audit.", [
        ...work.reads(7),
        use("memory", { action: "patch", data: '{"facts":{"port":"8080"}}' }),
      ])
      expect([newestResult(first.last), prefixBreaks(first.prompts)]).toEqual([expect.stringContaining("Saved"), []])
      const second = await other.prompt("Tidy.", [
        use("context", { action: "compress", target: "m1..m2", text: "Two modules, unsigned." }),
      ])
      expect([newestResult(second.last), divergence(first.last, second.last)]).toEqual([
        expect.stringContaining("Queued"),
        undefined,
      ])
      const { last } = await other.prompt("Go on.", work.reads(45))
      expect(checkpointOf(last)).toMatch(/facts: \{"port":"8080"\}[\s\S]*> Two modules, unsigned\./)

      expect(rig().secateur.json("sweep", "1", "--session", other.id).applied).toBe(true)
      const swept = await other.prompt("Once more.")
      const stub = newestResult(swept.last)
      expect(stub).toStartWith("[secateur: the user hid")
      const written = await other.prompt("Copy it.", [
        { calls: [host.tools.write(`${sandbox.project}/copy.txt`, stub)] },
      ])
      expect([newestResult(written.last), await Bun.file(`${sandbox.project}/copy.txt`).exists()]).toEqual([
        expect.stringContaining("is a placeholder"),
        false,
      ])
    })

    test("a repeated read gets a pointer, a third failure a note, and a saved part can be searched", async () => {
      const { work } = rig()
      const other = await rig().session(LARGE_MODELS.anthropic)
      const [read, failing] = [work.read(), { calls: [host.tools.shell("echo error: no disk; exit 3")] }]
      const repeated = await other.prompt("Audit.", [read, failing, read])
      expect(newestResult(repeated.last)).toStartWith("[secateur: exactly the same result")
      const failed = await other.prompt("Try it.", [failing, work.read(), failing, work.read(), failing])
      expect(newestResult(failed.last)).toMatch(/error: no disk[\s\S]*has now failed 3 times/)
      const searched = await other.prompt("Search it.", [
        use("context", { action: "save", target: "t1" }),
        { calls: [host.tools.shell(`grep -c "^error: no disk" .secateur/saved/${other.id}/*`)] },
      ])
      expect(newestResult(searched.last)).toMatch(/^1\b/)
      expect(prefixBreaks([repeated, failed, searched].flatMap(({ prompts }) => prompts))).toEqual([])
    })

    test("a client other than the terminal runs a command without a model turn", async () => {
      const { work, server, provider } = rig()
      for (const text of ["Audit the modules.", "Look at the logo.", "Back to the audit."])
        await session.prompt(text, work.reads(3))
      const requests = provider.exchanges.length
      await server.sessions.command(session.id, "objective", "Sign every audit")
      expect(provider.exchanges.length).toBe(requests)
      const { last } = await session.prompt("Next.")
      expect([checkpointOf(last), occurrences(last, "objective is set")]).toEqual([
        expect.stringContaining("Sign every audit"),
        0,
      ])
    })

    test("each kind of command works in the terminal, spends no turn, and leaves a pending redo", async () => {
      const { work, server, provider } = rig()
      const [first, second] = work.files.slice(-9)
      await session.prompt("To be undone.", [{ text: "Undone answer." }])
      await session.undoLastTurn()
      await server.onScreen(session.id, async (screen: Screen) => {
        const run = async (line: string, reply: string | RegExp) => {
          await screen.enter(line)
          const shown = await screen.until(reply)
          if (!shown.includes("esc closes")) return
          screen.press("Escape")
          await screen.until("esc closes", false)
        }
        const prompt = async (text: string) => {
          provider.play([{ text: `Reply to ${text}` }])
          await run(text, `Reply to ${text}`)
          return session.latest
        }
        await screen.until(/redo/)
        const requests = provider.exchanges.length
        await run("/context status", "Cache hit rate")
        await run("/context consumers", "system prompt: base prompt")
        await run("/context crop m1.1 --apply", "Cropped:")
        await run("/context crop m2.1 --apply", "Cropped:")
        await run("/context undo", "Undone: hide m2.1")
        await run("/context pin m2.1", "Pinned m2.1")
        await run("/context manual on", "Manual mode is on")
        expect([provider.exchanges.length, /redo/.test(screen.text)]).toEqual([requests, true])
        const cropped = await prompt("First")
        expect([shows(cropped, first), shows(cropped, second), occurrences(cropped, "Cropped")]).toEqual([
          false,
          true,
          0,
        ])

        provider.play([{ text: '[{"turn":2,"class":"side","topic":"The logo","gist":"A look at the logo."}]' }])
        // Without the space, OpenCode 2 takes the first Enter to complete the name.
        await run("/focus ", "Parked 1 side thread")
        expect(provider.exchanges.at(-1)?.prompt.tools).toEqual([])
        await run("/threads 1 resolved", "[resolved, medium, other] The logo")
        if (host.generation === 1) {
          provider.play([{ text: "It was the third one." }])
          await run("/btw which module?", "It was the third one.")
        }
        await run("/context purge 3 --forever", "for good?")
        screen.press("Enter")
        await screen.until("is erased")
        const focused = await prompt("Second")
        expect(
          ["A look at the logo.", "which module", "Back to the audit."].map((text) => occurrences(focused, text)),
        ).toEqual([1, 0, 0])

        provider.play([{ text: "Resumed work." }])
        await run("/context resume", "Resumed work.")
        expect(provider.exchanges.flatMap(({ violations }) => violations)).toEqual([])
      })
    })
  })
}
