import type { Model } from "../provider/protocol.ts"
import type { Call } from "../provider/provider.ts"

export type Agent = "build" | "plan"
export type UserPrompt = { text: string; agent: Agent; model: Model; imageUrl?: string; variant?: string }
export type StoredMessage = { id: string; kind: "user" | "assistant" | "compaction" | "other"; error?: unknown }
type Todo = { content: string; status: "pending" | "in_progress" | "completed"; priority: "high" | "low" }

/** Calls the HTTP API of a running host, and throws unless it succeeds. */
export type Api = <Result>(method: "GET" | "POST" | "DELETE", path: string, body?: object) => Promise<Result>

/** All that differs between the generations of OpenCode. */
export type Host = {
  name: string
  generation: 1 | 2
  binary: string
  environment: Record<string, string>
  /** Start the terminal interface with a server that ends with it. */
  screenFlags: string[]
  /** What goes in the global config directory, by path. */
  configFiles(providerUrl: string, models: Model[]): Record<string, object>
  sessions(api: Api, directory: string): Sessions
  tools: Tools
  /** Words that only the reminders of entering and of leaving plan mode contain. */
  planReminder: { entered: string; left: string }
}

/** Each method returns once the session is idle again. */
export type Sessions = {
  create(): Promise<string>
  prompt(session: string, prompt: UserPrompt): Promise<void>
  abort(session: string): Promise<unknown>
  /** Copies the history up to, but without, the message `before`. */
  fork(session: string, before: string): Promise<string>
  /** Takes back the message `from` and all after it. */
  undo(session: string, from: string): Promise<void>
  compact(session: string, model: Model): Promise<void>
  command(session: string, name: string, text: string): Promise<unknown>
  delete(session: string): Promise<unknown>
  messages(session: string): Promise<StoredMessage[]>
}

export type Tools = {
  read(path: string): Call
  write(path: string, content: string): Call
  edit(path: string, oldString: string, newString: string): Call
  shell(command: string): Call
  todos(todos: Todo[]): Call
  subagent(prompt: string): Call
}
