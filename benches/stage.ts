// One session on the stand-in for OpenCode 2, and the ways in which it is steered. A refusal ends the benchmark.
import { type Chat, opencode2 } from "../tests/plugin/hosts.ts"
import type { Figures } from "./figures.ts"
import { addMessage, TURN } from "./session.ts"

export type Stage = Awaited<ReturnType<typeof stageOf>>

export async function stageOf(figures: Figures, chat: Chat, directory: string) {
  const host = await opencode2(undefined, undefined, directory)
  const secateur = (...words: string[]) => {
    const { success, stderr } = Bun.spawnSync([process.env.SECATEUR_BIN, ...words], {
      cwd: directory,
      env: process.env,
    })
    if (!success) throw new Error(`${words.join(" ")}: ${stderr}`)
  }
  const slash = async (line: string) => {
    const { kind, text } = await host.command(chat, line)
    if (kind !== "done") throw new Error(`${line}: ${text}`)
    return text
  }
  return {
    figures,
    chat,
    host,
    secateur,
    slash,
    shell: (line: string) => secateur(...line.split(" "), ...(line === "stats" ? [] : ["--session", chat.id])),
    tool: (name: string, args: object) => host.tools[name].execute(args, { sessionID: chat.id }),

    /** Adds two turns that no edit has touched, and names the results in them. */
    async freshResults() {
      // A fold now puts off the next one.
      await slash("now")
      await host.request(chat)
      while (chat.rows.length % TURN > 0) addMessage(chat, 600)
      const first = chat.rows.length
      while (chat.rows.length < first + 2 * TURN) addMessage(chat, 600)
      await host.request(chat)
      // The engine stores a request after its reply, and before its next one.
      await slash("why")
      return { first, part: (n: number) => `m${first + n}.1` }
    },
  }
}
