import { afterAll, beforeAll, describe, expect, setDefaultTimeout, test } from "bun:test"
import { mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { SECATEUR_BINARY } from "../e2e/host/binaries.ts"
import { Browser, type Look } from "./browser.ts"

const MARKUP = `"><img src=x.png><script>console.log(1)</script>`
const WIDE: Look = { width: 1280, scheme: "light" }
const NARROW: Look = { width: 360, scheme: "dark" }

setDefaultTimeout(60_000)
const scratch = mkdtempSync(join(tmpdir(), "secateur-page-"))
let browser: Browser

/** An export with markup in every text that a report can show. */
function exportOf(day: number): string {
  const start = Date.UTC(2027, 0, day, 9)
  const text = `As I said, never write ${MARKUP}`
  const prompt = { info: { role: "user", time: { created: start } }, parts: [{ type: "text", text }] }
  const steps = Array.from({ length: 12 }, (_, i) => {
    const tokens = { input: 3_000, output: 100, cache: { read: i === 6 ? 0 : 9_000 + 3_000 * i } }
    const info = { role: "assistant", time: { created: start + i * 60_000 }, tokens, cost: 0.1 }
    const state = { status: i % 3 ? "completed" : "error", input: { filePath: MARKUP }, output: text, error: MARKUP }
    const parts = [{ type: "tool", tool: i % 2 ? "read" : MARKUP, state }]
    return { info: { ...info, providerID: "p", modelID: MARKUP, agent: MARKUP }, parts }
  })
  const answer = { info: { role: "assistant" }, parts: [{ type: "text", text }] }
  const info = { id: `${day}${MARKUP}`, title: MARKUP, directory: `/${day}/${"long".repeat(60)}${MARKUP}` }
  const path = join(scratch, `${day}.json`)
  writeFileSync(path, JSON.stringify({ info, messages: [prompt, ...steps, answer] }))
  return path
}

function secateur(...args: string[]) {
  const { exitCode, stderr } = Bun.spawnSync([SECATEUR_BINARY, ...args], { cwd: scratch, env: { HOME: scratch } })
  expect(exitCode, stderr.toString()).toBe(0)
}

async function open(page: string, look: Look) {
  const url = pathToFileURL(join(scratch, page)).href
  await browser.open(url, look)
  expect(browser.requests).toEqual([url])
  expect(browser.complaints).toEqual([])
}

/** How many of the elements take up room on the screen. */
function drawn(selector: string): Promise<number> {
  const boxes = `[...document.querySelectorAll("${selector}")].map((element) => element.getBoundingClientRect())`
  return browser.evaluate(`${boxes}.filter((box) => box.width > 2 && box.height > 2).length`)
}

beforeAll(async () => {
  for (const command of ["insights", "budget"]) {
    secateur(command, "--file", exportOf(4), exportOf(6))
    secateur(command, "--out", "empty")
  }
  browser = await Browser.start(scratch)
})

afterAll(async () => {
  await browser?.stop()
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 })
})

describe.each(["insights-report.html", "context-budget-report.html"])("%s", (page) => {
  test.each([WIDE, NARROW])("fits the screen, asks for nothing and shows markup as text: %j", async (look) => {
    await open(`.secateur/${page}`, look)
    expect(await browser.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(look.width)
    expect(await browser.evaluate("document.body.innerText")).toContain(MARKUP)
    expect(await browser.evaluate(`document.querySelectorAll("img, script").length`)).toBe(0)
  })

  test("says what to do about an empty history", async () => {
    await open(`empty/${page}`, WIDE)
    expect(await browser.evaluate("document.body.innerText")).toContain("--file")
  })
})

test.each([WIDE, NARROW])("the charts are drawn: %j", async (look) => {
  await open(".secateur/insights-report.html", look)
  expect(await drawn(".heatmap i")).toBe(7 * 24)
  expect(await drawn(".columns i")).toBe(2)
  expect(await drawn(".curve polyline")).toBe(2)
  expect(await drawn(".misses .bar i")).toBe(1)
  expect(await drawn("figure .bar:first-of-type i")).toBe(15)

  await open(".secateur/context-budget-report.html", look)
  expect(await drawn(".risk code")).toBe(4)
  expect(await drawn(".risk .bar i")).toBeGreaterThan(2)
})
