// A made-up session whose results are slices of this repository's own source, which nothing was tuned on.
import { readFileSync } from "node:fs"
import type { Chat, Row } from "../tests/plugin/hosts.ts"

export const TURN = 10
const START = Date.now() - 86_400_000
const SOURCES = [...new Bun.Glob("{crates,plugin,docs}/**/*.{rs,ts,md}").scanSync()].sort().map((path) => ({
  path,
  // These tags would shield a result from the edits that are timed.
  text: readFileSync(path, "utf8").replaceAll("<protect>", ""),
}))

export function addRow(chat: Chat, row: object) {
  const n = chat.rows.length
  chat.rows.push({ id: `${chat.id}_${n}`, time: START + n * 5_000, ...row } as Row)
}

/** A prompt, or a step that reads about `chars` characters. */
export function addMessage(chat: Chat, chars = 2_000) {
  const n = chat.rows.length
  const { path, text } = SOURCES[(n * 31) % SOURCES.length]
  const size = chars / 4 + ((n * 997) % (chars * 1.5))
  const start = (n * 613) % Math.max(text.length - size, 1)
  const result = `marker_${n}\n${text.slice(start).padEnd(size, text).slice(0, size)}`
  const row =
    n % TURN === 0
      ? { kind: "user" as const, text: `Look into part ${n} of the parser.` }
      : { kind: "step" as const, text: `Reading ${n}.`, calls: [{ id: `c${n}`, path: `/p/${n % 97}/${path}`, result }] }
  addRow(chat, row)
}

/** Finishes the present turn, and adds the next one's prompt. Returns that prompt's number. */
export function startTurn(chat: Chat): number {
  do addMessage(chat, 600)
  while (chat.rows.length % TURN !== 1)
  return chat.rows.length - 1
}

export function chatOf(id: string, messages: number): Chat {
  const chat = { id, rows: [] }
  while (chat.rows.length < messages) addMessage(chat)
  return chat
}

let forks = 0

/** A copy with one prompt of its own. */
export function forkOf(chat: Chat): Chat {
  const id = `ses_fork_${++forks}`
  const fork = { id, forkOf: chat.id, rows: chat.rows.map((row) => ({ ...row, id: `${id}_${row.id}` })) }
  addRow(fork, { kind: "user", text: `Try ${id}.` })
  return fork
}

/** In the shape of OpenCode 1's export. */
export function exportOf({ id, rows }: Chat): string {
  const messages = rows.map((row) => {
    const calls = (row.calls ?? []).map(({ path, result }) => {
      return { type: "tool", tool: "read", state: { status: "completed", input: { filePath: path }, output: result } }
    })
    const role = row.kind === "user" ? { role: "user" } : { role: "assistant", providerID: "p", modelID: "claude-4" }
    return {
      info: { id: row.id, time: { created: row.time }, ...role },
      parts: [{ type: "text", text: row.text }, ...calls],
    }
  })
  return JSON.stringify({ info: { id, title: "Made up", directory: "/p" }, messages })
}
