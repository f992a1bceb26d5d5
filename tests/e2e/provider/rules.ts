import { type Block, blocksOf, promptTokens } from "./prompt.ts"
import type { Model, Protocol, Reading } from "./protocol.ts"

/** The rules that hold in every protocol. */
export function* commonViolations({ prompt, maxOutput }: Reading, protocol: Protocol, model: Model): Iterable<string> {
  const { blocks } = prompt
  if (![...prompt.system, ...blocks.map((block) => block.text)].every((text) => text.isWellFormed())) {
    yield "The request body is not valid JSON: no low surrogate in string"
  }
  if (!isOneOf(blocks[0], "user", "image")) yield "the first message must be from the user"
  const last = blocks.findLast((block) => block.kind !== "system")
  if (!isOneOf(last, "user", "image", "result")) yield "the last message must be from the user or a tool"
  if (blocks.some((block) => isOneOf(block, "user", "assistant", "system") && !block.text.trim())) {
    yield "text content blocks must contain non-whitespace text"
  }
  yield* callViolations(blocksOf(prompt, "call"), model)
  yield* pairingViolations(blocks, protocol)
  const tokens = promptTokens(prompt)
  if (!model.server && tokens + maxOutput > model.window)
    yield protocol.wording.overflow(tokens, maxOutput, model.window)
}

function isOneOf(block: Block | undefined, ...kinds: Block["kind"][]): boolean {
  return block !== undefined && kinds.includes(block.kind)
}

function* callViolations(calls: Block[], model: Model): Iterable<string> {
  const seen = new Set<string | undefined>()
  for (const { callId, text } of calls) {
    if (seen.has(callId) && !model.repeatsCallIds) yield `tool call ids must be unique: ${callId}`
    seen.add(callId)
    if (!isJsonObject(text)) yield `the arguments of ${callId} must be a JSON object`
  }
}

function isJsonObject(text: string): boolean {
  try {
    return JSON.parse(text)?.constructor === Object
  } catch {
    return false
  }
}

function* pairingViolations(blocks: Block[], { wording }: Protocol): Iterable<string> {
  const open: string[] = []
  let callingMessage: number | undefined
  for (const { kind, message, callId = "" } of blocks) {
    if (kind === "result") {
      if (open.includes(callId)) open.splice(open.indexOf(callId), 1)
      else yield wording.orphan(callId)
      continue
    }
    if (open.length > 0 && message !== callingMessage) yield wording.unanswered(open.splice(0))
    if (kind === "call") {
      open.push(callId)
      callingMessage = message
    }
  }
  if (open.length > 0) yield wording.unanswered(open)
}
