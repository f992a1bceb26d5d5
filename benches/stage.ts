// One session on the stand-in for OpenCode 2, and the ways in which it is steered. A refusal ends the benchmark.
import { type Chat, opencode2 } from "../tests/plugin/hosts.ts"
import type { Figures } from "./figures.ts"
import { addMessage, startTurn, TURN } from "./session.ts"

export type Stage = Awaited<ReturnType<typeof stageOf>>

export async function stageOf(figures: Figures, chat: Chat, directory: string, settings?: object) {
  const host = await opencode2(settings, undefined, directory)
  const secateur = (...words: string[]) => {
    const { success, stderr } = Bun.spawnSync([process.env.SECATEUR_BIN, ...words], {
      cwd: directory,
      env: process.env,
    })
    if (!success) throw new Error(`${words.join(" ")}: ${stderr}`)
  }
  const slash = async (line: string, session = chat) => {
    const { kind, text } = await host.command(session, line)
    if (kind !== "done") throw new Error(`${line}: ${text}`)
    return text
  }
  /** A fold now puts off the next one. */
  const fold = async () => {
    await slash("now")
    await host.request(chat)
  }
  /** The engine stores a request after its reply, and before its next one. */
  const stored = (session = chat) => slash("why", session)
  return {
    figures,
    chat,
    host,
    secateur,
    slash,
    shell: (line: string) => secateur(...line.split(" "), ...(line === "stats" ? [] : ["--session", chat.id])),
    tool: (name: string, args: object) => host.tools[name].execute(args, { sessionID: chat.id }),

    fold,
    stored,

    /** Adds two turns that no edit has touched, and names the results in them. */
    async freshResults() {
      await fold()
      const first = startTurn(chat)
      while (chat.rows.length < first + 2 * TURN) addMessage(chat, 600)
      await host.request(chat)
      await stored()
      return { first, part: (n: number) => `m${first + n}.1` }
    },
  }
}
