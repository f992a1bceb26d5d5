/** A request as the model would read it, whichever protocol carried it. Cache markers are left out. */
export type Prompt = {
  system: string[]
  tools: Tool[]
  blocks: Block[]
}

type Tool = { name: string; description?: string; schema: unknown }

export type Block = {
  kind: "user" | "image" | "assistant" | "thinking" | "call" | "result" | "system"
  /** The index of the message that holds the block. */
  message: number
  /** The text, a call's arguments as JSON, or an image's data. */
  text: string
  /** A call's id, on the call and on its result. */
  callId?: string
  tool?: string
  signature?: string
  isError?: boolean
}

const CHARACTERS_PER_TOKEN = 4
const TOKENS_PER_BLOCK = 4
const TOKENS_PER_IMAGE = 800

export function tokensIn(text: string): number {
  return Math.ceil(text.length / CHARACTERS_PER_TOKEN)
}

/** The pieces of a prompt in the order in which a provider caches them. */
export function segments(prompt: Prompt): { label: string; content: string; tokens: number }[] {
  const preamble = (label: string, value: unknown) => {
    const content = JSON.stringify(value)
    return { label, content, tokens: tokensIn(content) }
  }
  return [
    preamble("the tools", prompt.tools),
    preamble("the system text", prompt.system),
    ...prompt.blocks.map((block, index) => ({
      label: `block ${index}`,
      content: JSON.stringify(block),
      tokens: TOKENS_PER_BLOCK + (block.kind === "image" ? TOKENS_PER_IMAGE : tokensIn(block.text)),
    })),
  ]
}

export function promptTokens(prompt: Prompt): number {
  return segments(prompt).reduce((sum, segment) => sum + segment.tokens, 0)
}

/** Describes where `later` stops repeating `earlier`, or gives nothing if it extends it exactly. */
export function divergence(earlier: Prompt, later: Prompt): string | undefined {
  const after = segments(later)
  for (const [index, { label, content: was }] of segments(earlier).entries()) {
    const now = after[index]?.content ?? ""
    if (now === was) continue
    let offset = 0
    while (was[offset] === now[offset]) offset++
    const excerpt = (content: string) => content.slice(Math.max(0, offset - 60), offset + 140)
    return `${label} changed\n  was: ${excerpt(was)}\n  now: ${excerpt(now)}`
  }
  return undefined
}

export function blocksOf(prompt: Prompt, kind: Block["kind"]): Block[] {
  return prompt.blocks.filter((block) => block.kind === kind)
}

/** How often `text` appears in the history, or only in its blocks of one kind. */
export function occurrences(prompt: Prompt, text: string, kind?: Block["kind"]): number {
  const blocks = kind ? blocksOf(prompt, kind) : prompt.blocks
  return blocks.reduce((count, block) => count + block.text.split(text).length - 1, 0)
}
