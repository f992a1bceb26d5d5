// OpenCode 1's messages.
import { losesReasoning, mix, type Shapes } from "./patch.ts"

type State = {
  status: string
  input?: unknown
  output?: string
  error?: string
  attachments?: unknown[]
  metadata?: Record<string, unknown>
}
type Part = {
  type: string
  text?: string
  state?: State
  synthetic?: boolean
  metadata?: Record<string, unknown>
  [field: string]: unknown
}

export type Message = {
  info: {
    id: string
    sessionID: string
    role: string
    time: { created: number }
    summary?: unknown
    agent?: string
    providerID?: string
    modelID?: string
    variant?: string
    model?: { providerID: string; modelID: string; variant?: string }
    tokens?: { input?: number; output?: number }
  }
  parts: Part[]
}

/** After a compaction the host lists its two messages before the tail that it kept, which is older. */
export function inOrder(list: Message[]): Message[] {
  const [request, summary] = list
  if (!request || summary?.info.summary !== true) return list
  const newer = list.findIndex(({ info }, at) => at > 1 && info.time.created > request.info.time.created)
  const end = newer < 0 ? list.length : newer
  return list.slice(2, end).concat(request, summary, list.slice(end))
}

/** A tool's metadata repeats its output, and a user's message holds whole diffs. Neither reaches the model. */
function slimPart(part: Part): unknown {
  const { type, text, synthetic, ignored, overflow, metadata, tool, callID, state, mime, filename, url } = part
  if (!state) return { type, text, synthetic, ignored, overflow, metadata, mime, filename, url }
  const { status, input, output, error, attachments } = state
  const { exit, loaded, interrupted, output: soFar } = state.metadata ?? {}
  const known = { exit, loaded, interrupted, output: interrupted && soFar }
  return { type, tool, callID, metadata, state: { status, input, output, error, attachments, metadata: known } }
}

function withStub(part: Part, stub: string): Part {
  if (!part.state) return { ...part, type: "text", text: stub, metadata: undefined }
  if (part.state.status === "completed") return { ...part, state: { ...part.state, output: stub, attachments: [] } }
  return { ...part, state: { ...part.state, status: "error", error: stub, metadata: {} } }
}

const untied = (part: Part): Part => (part.metadata?.providerExecuted ? part : { ...part, metadata: undefined })

export const shapes: Shapes<Message> = {
  id: (message) => message.info.id,
  isUser: (message) => message.info.role === "user",
  adopt: (inserted) => inserted[0] as Message,
  slim: ({ info, parts }) => ({
    v1: { info: { ...info, summary: info.summary === true }, parts: parts.map(slimPart) },
  }),

  fingerprint({ info, parts }) {
    let fingerprint = mix(info.tokens?.input ?? 0, info.tokens?.output)
    for (const { text, state } of parts)
      fingerprint = mix(fingerprint, (state ? (state.output ?? state.error) : text)?.length)
    return fingerprint
  },

  edit(message, keep) {
    const { covers, append } = keep
    if (covers.length === 0 && append === null) return message
    const parts: (Part | undefined)[] = losesReasoning(message.parts, keep)
      ? message.parts.map(untied)
      : [...message.parts]
    for (const [at, stub] of covers) {
      const part = parts[at]
      if (part) parts[at] = stub === null ? undefined : withStub(part, stub)
    }
    if (append !== null) parts.push({ type: "text", text: append, synthetic: true })
    return { ...message, parts: parts.filter((part) => part !== undefined) }
  },
}
