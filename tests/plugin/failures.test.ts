// The user's turn goes on, and the user is told once.
import { describe, expect, test } from "bun:test"
import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { useScratchHome } from "./home.ts"
import { type Chat, opencode1, opencode2, WINDOW } from "./hosts.ts"

const home = useScratchHome()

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
    expect(host.notices).toEqual([expect.stringContaining("not a database")])
    expect(await Bun.file(store).text()).toStartWith("not a database")
    await host.stop()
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
    await expect(host.recall(chat, { handle: "m99.0" })).rejects.toThrow("Search with query")
    await expect(host.recall(chat, { handle: "m1", offset: "end" })).rejects.toThrow("offset")
    await host.stop()
  })
})
