// What the manual lists, so that a new command or action cannot go untimed.
import { readFileSync } from "node:fs"

const page = (name: string) => readFileSync(new URL(`../docs/${name}.md`, import.meta.url), "utf8")

/** The first column of the table of actions in a tool's section. */
function actionsOf(tool: string): string[] {
  const table = page("tools").split(`\n## ${tool}\n`)[1].split("\n| Action |")[1].split("\n\n")[0]
  const actions = table.match(/(?<=^\|[^|]*`)\w+(?=`)/gm)
  return ["help", ...actions].map((action) => `${tool} ${action}`)
}

/** The commands and tool actions that none of the figures' names, such as `slash: crop --top`, stands for. */
export function untimed(names: string[]): string[] {
  const commands = page("reference").match(/(?<=^\| \*\*`)\w+/gm)
  const isTimed = (what: string, by: string) => names.some((name) => new RegExp(`^(${by}): ${what}\\b`).test(name))
  return [
    ...commands.filter((command) => !isTimed(command, "slash|shell|report|screen")),
    ...["memory", "context"].flatMap(actionsOf).filter((action) => !isTimed(action, "tool")),
  ]
}
