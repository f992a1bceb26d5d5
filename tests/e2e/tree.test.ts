// The tree, branches and merges, in each host's own terminal interface.
import { describe, expect, test } from "bun:test"
import { chmodSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { SECATEUR_BINARY } from "./host/binaries.ts"
import { Sandbox } from "./host/sandbox.ts"
import { Screen } from "./host/screen.ts"
import { divergence, occurrences } from "./provider/prompt.ts"
import { LARGE_MODELS } from "./support/models.ts"
import { HOSTS, useRig } from "./support/rig.ts"
import { shows } from "./support/view.ts"

const EDITOR = '#!/bin/sh\necho "Checked by the user." >> "$1"\n'

for (const host of HOSTS) {
  describe(host.name, () => {
    const rig = useRig("tree", host)

    test("crop, undo, branch, merge and jump reach the provider as the screen says", async () => {
      const { work, server, provider, sandbox, secateur } = rig()
      const trunk = await rig().session(LARGE_MODELS.anthropic)
      for (const text of ["Audit the modules.", "Look at the logo.", "Back to the audit."])
        await trunk.prompt(text, work.reads(2))
      const [first, second] = work.files
      await trunk.forkBeforeLastTurn()
      if (host.generation === 1) await server.sessions.command(trunk.id, "branch", "from the web")
      const editor = sandbox.writeProjectFile("my editor", EDITOR)
      chmodSync(editor, 0o755)
      Object.assign(sandbox.environment, { EDITOR: `"${editor}"` })

      await server.onScreen(trunk.id, async (screen: Screen) => {
        const keys = (wanted: string | RegExp, ...keys: string[]) => {
          screen.press(...keys)
          return screen.until(wanted)
        }
        const openTree = () => keys("filter: default", "C-q")
        const leaveTree = () => keys(/ctx ....../, "q").then(() => screen.until("filter: default", false))
        const prompt = async (text: string) => {
          provider.play([{ text: `Reply to ${text}` }])
          await screen.enter(text)
          await screen.until(`Reply to ${text}`)
          await screen.until(/esc (to )?interrupt/, false)
          return trunk.latest
        }

        // The gauge, the card and the host's own fork.
        await screen.until(/ctx .{5} ~\d+k\/1\d\dk · low · \d+% cached/)
        await screen.until(`trunk · ${host.generation === 1 ? "2 branches" : "1 branch"}`)
        screen.click("[status]")
        await screen.until("Cache hit rate")
        await openTree()
        await screen.until("Cache hit rate", false)
        await leaveTree()
        await keys("Commands", "C-p")
        screen.press("-l", "Purge a")
        await screen.until("Purge a turn")
        await keys(/T2 +Look at the logo/, "Enter")
        await keys("[status]", "Escape")
        screen.press("-l", "half a thought")
        await screen.until("half a thought")
        expect(await openTree()).toMatch(
          /T2 Look at the logo.*\n.*⎇ test \(fork #1\) +▸ open.*\n.*T3 Back to the audit/,
        )

        // Two crops, and the undo of one.
        await keys(/Saves [\d,]+ tokens.*pays back in/, "g", "g", "l", "j", "Space")
        await keys("✂ stubbed by you", "Enter")
        await keys("1 result marked", "j", "Space")
        await keys("Cropped.", "Enter")
        await keys("Undone: hide m2", "u")
        await leaveTree()
        await screen.until("half a thought")
        await keys(/1 crop/, "C-u")
        const cropped = await prompt("First")
        expect([shows(cropped, first), shows(cropped, second)]).toEqual([false, true])

        // A branch goes on from the trunk's cache, and its merge leaves that cache alone.
        await screen.enter("/branch try redis")
        await screen.until("⎇ try redis · ctx")
        const branched = await prompt("Side quest")
        expect(divergence(cropped, branched)).toBeUndefined()
        expect(provider.exchanges.at(-1)?.session).not.toBe(trunk.id)
        provider.play([{ text: "## Outcome\nRedis is too slow." }])
        await screen.enter("/merge ")
        await screen.until("Merge ⎇ try redis into trunk")
        await keys("◆ try redis: Redis is too slow.", "Enter")
        expect(["Reply to Side quest", "Audit the modules."].map((text) => occurrences(trunk.latest, text))).toEqual([
          1, 0,
        ])
        const merged = await prompt("Second")
        expect(provider.exchanges.at(-1)?.session).toBe(trunk.id)
        expect(divergence(cropped, merged)).toBeUndefined()
        expect(
          ["Redis is too slow.\nChecked by the user.", "Side quest"].map((text) => occurrences(merged, text)),
        ).toEqual([1, 0])
        await screen.enter("/decisions --export")
        await screen.until("Wrote")
        expect(readFileSync(join(sandbox.project, "secateur-decisions.md"), "utf8")).toContain("# Decision: try redis")

        // Escape cancels a jump's draft. A second one lands, and the prompt is filled in.
        expect(await openTree()).toMatch(/⎇ try redis +▸ squashed.*\n.*◆ Decision: try redis/)
        provider.play([{ text: "## Progress\nHalf", stops: { after: "Half" } }, { text: "## Goal\nThe logo is fine." }])
        const requests = provider.exchanges.length
        await keys("Summarize everything below", "g", "g", "}", "Enter")
        await keys(
          host.generation === 1 ? /summarizing 4 turns.* · Progress · \d+ chars/ : /summarizing 4 turns.* · [1-9]\d*s/,
          "j",
          "Enter",
        )
        await keys("Cancelled. Nothing was changed.", "Escape")
        expect([provider.exchanges.length, screen.text.includes("redo T2")]).toEqual([requests + 1, false])
        await keys("Summarize everything below", "Enter")
        await keys("⎇ redo T2 · ctx", "j", "Enter")
        await screen.until("Look at the logo.")
        const jumped = await prompt(" Twice")
        expect(jumped.blocks.at(-1)?.text).toMatch(
          /The logo is fine\.\n<\/secateur-record>\n\nLook at the logo\. Twice$/,
        )
        expect(occurrences(jumped, "Back to the audit.")).toBe(0)

        // A branch on a model of its own, which undo abandons.
        await screen.enter("/branch cheap no/such-model")
        await screen.until("lists no model named")
        await screen.enter(`/branch cheap chat/${LARGE_MODELS.chat.id}`)
        await screen.until("⎇ cheap · ctx")
        await prompt("Third")
        expect(provider.exchanges.at(-1)?.model).toBe(LARGE_MODELS.chat.id)
        await screen.enter("/context undo")
        await screen.until("⎇ redo T2 · ctx")
        expect(provider.exchanges.flatMap(({ violations }) => violations)).toEqual([])
      })
      expect(secateur.json("decisions", "--session", trunk.id).decisions).toHaveLength(1)

      // The same screen in a terminal, with no host running.
      const inTerminal = async (use: (screen: Screen) => Promise<unknown>) => {
        const screen = new Screen(sandbox, sandbox.environment, [SECATEUR_BINARY, "tree", "--session", trunk.id])
        await use(screen).finally(() => screen.close())
      }
      await inTerminal(async (screen) => {
        await screen.until("Reply to Second")
        screen.press("g", "g", "Enter", "Enter")
        await screen.until("Only OpenCode can fork")
        screen.press("l", "j", "j", "Space", "Enter")
        await screen.until("Cropped.")
      })
      await server.start()
      expect(shows((await trunk.prompt("Later.")).last, second)).toBe(false)

      // The record outlives a compaction, also in a fork that is adopted before its first request.
      await trunk.compact()
      const compacted = await trunk.prompt("Compacted.")
      await trunk.prompt("To be left out.")
      const fork = await trunk.forkBeforeLastTurn()
      await inTerminal((screen) => screen.until(/Compacted\..*\n.*⎇ test \(fork #\d\)/))
      const { last } = await fork.prompt("In the fork.")
      expect([occurrences(last, "Redis is too slow.\nChecked"), divergence(compacted.last, last)]).toEqual([
        1,
        undefined,
      ])
    })
  })
}

test("the demo opens the tree, in the terminal's own colours or in none", async () => {
  const sandbox = new Sandbox()
  const colours = async (variables: object) => {
    const screen = new Screen(sandbox, { ...sandbox.environment, ...variables }, [SECATEUR_BINARY, "demo"])
    try {
      await screen.until(/made up; nothing is saved[\s\S]*⎇ audit-trail +▸ squashed/)
      screen.click("T1 Overdue")
      await screen.until(/▌ ● ▸\d+ T1/)
      return [...new Set(screen.styled.match(/(?<=[[;])(?:[34][0-7]|[34]8;\d;\d+)(?=[;m])/g))]
    } finally {
      await screen.close()
    }
  }
  try {
    const used = await colours({})
    // Red to cyan, as foregrounds: a theme keeps those legible on its background.
    expect([used.length > 3, used.filter((colour) => !/^(3|38;5;)[1-6]$/.test(colour))]).toEqual([true, []])
    expect(await colours({ NO_COLOR: "1" })).toEqual([])
  } finally {
    sandbox.remove()
  }
}, 120_000)
