import { type Block, blocksOf, divergence, occurrences, type Prompt, promptTokens } from "../provider/prompt.ts"
import type { SourceFile } from "./work.ts"

export const CHECKPOINT_TAG = "<secateur-checkpoint>"
export const STUB_PREFIX = "[secateur:"

/** The checkpoint, if the first message has one. */
export function checkpointOf(prompt: Prompt): string | undefined {
  // A host may join the text parts of a message, so the checkpoint need not start a block.
  const text = blocksOf(prompt, "user").find(
    (block) => block.message === 0 && block.text.includes(CHECKPOINT_TAG),
  )?.text
  return text?.slice(text.indexOf(CHECKPOINT_TAG))
}

/** Describes each request that does not extend the one before it. */
export function prefixBreaks(prompts: Prompt[]): string[] {
  return prompts.slice(1).flatMap((prompt, index) => divergence(prompts[index] as Prompt, prompt) ?? [])
}

export function historyTokens(blocks: Block[]): number {
  return promptTokens({ system: [], tools: [], blocks })
}

export function newestResult(prompt: Prompt): string {
  return blocksOf(prompt, "result").at(-1)?.text ?? ""
}

/** The paths of those files whose content is in the prompt. */
export function shownFiles(prompt: Prompt, files: SourceFile[]): string[] {
  return files.filter((file) => shows(prompt, file)).map((file) => file.path)
}

export function shows(prompt: Prompt, file: SourceFile): boolean {
  return occurrences(prompt, file.line) > 0
}
