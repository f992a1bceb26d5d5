import { join } from "node:path"
import type { Tools } from "../host/host.ts"
import type { Sandbox } from "../host/sandbox.ts"
import type { Step } from "../provider/provider.ts"

export type SourceFile = {
  path: string
  /** A word that is in this file alone. */
  marker: string
  /** The line around the marker. A checkpoint may keep a name, but this line is only where the content is. */
  line: string
}

/** A PNG of one pixel, in base 64. */
export const IMAGE = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="

const NOUNS = ["ledger", "parcel", "harbour", "signal", "orchard", "lantern", "quarry", "meadow", "anvil", "ferry"]
/** Early enough to outlast the cut that the hosts make in a result when they compact. */
const MARKER_LINE = 8

/** Makes up files, and the steps of an agent that works on them. */
export class Work {
  readonly files: SourceFile[] = []
  /** The files that a step has written and a later one has edited. */
  readonly editedPaths: string[] = []
  readonly #tools: Tools
  readonly #sandbox: Sandbox

  constructor(tools: Tools, sandbox: Sandbox) {
    this.#tools = tools
    this.#sandbox = sandbox
  }

  /** A new file, of 1,000 to 2,000 tokens unless told otherwise. */
  file({ directory = "src", bytes = 4_000 + ((this.files.length * 700) % 3_000) } = {}): SourceFile {
    const number = this.files.length
    const marker = `wren${number}x${Bun.hash.crc32(`${number}`).toString(36)}`
    const line = `// Nobody may ship this module before the audit ${marker} has been signed by both owners.`
    const lines: string[] = []
    for (let size = 0; size < bytes; size += (lines.at(-1)?.length ?? 0) + 1) {
      lines.push(lines.length === MARKER_LINE ? line : codeLine(number, lines.length))
    }
    const path = this.#sandbox.writeProjectFile(`${directory}/module-${number}.js`, `${lines.join("\n")}\n`)
    const file = { path, marker, line }
    this.files.push(file)
    return file
  }

  read(file = this.file()): Step {
    return { thinking: `Next comes ${file.path}, which may matter here.`, calls: [this.#tools.read(file.path)] }
  }

  *reads(count: number): Iterable<Step> {
    for (let step = 0; step < count; step++) yield this.read()
  }

  /** Reads, commands, parallel calls, writes and edits. */
  *mixed(count: number): Iterable<Step> {
    const steps = this.#endlessMix()
    for (let step = 0; step < count; step++) yield steps.next().value
  }

  *#endlessMix(): Generator<Step, never> {
    const { read, shell, write, edit } = this.#tools
    const print = () => shell(`cat ${this.file().path}`)
    while (true) {
      const notes = join(this.#sandbox.project, `notes/${this.files.length}.md`)
      yield this.read()
      yield { text: "Two more at once.", calls: [read(this.file().path), print()] }
      yield { thinking: "This is worth a note.", calls: [write(notes, "# Notes\n\nState: open\n")] }
      yield { calls: [print()] }
      yield { ...this.read(), text: "One more before I close the note." }
      this.editedPaths.push(notes)
      yield { calls: [edit(notes, "State: open", "State: closed"), read(this.file().path)] }
    }
  }
}

function codeLine(file: number, line: number): string {
  const noun = (offset: number) => NOUNS[(file * 3 + line * 7 + offset) % NOUNS.length]
  return `export const ${noun(0)}${file}_${line} = (${noun(1)}, ${noun(4)}) => ${noun(1)} * ${line + 2} + ${noun(4)} - ${file}`
}
