type Process = { pid: number; parent: number; command: string }

const POLL_MS = 50
const PATIENCE_MS = Number(process.env.E2E_PATIENCE_MS ?? 60_000)

/** The processes that are running. One that has exited but was not reaped does not count. */
export function runningProcesses(): Process[] {
  const table = Bun.spawnSync(["ps", "-A", "-ww", "-o", "pid=,ppid=,stat=,args="]).stdout.toString()
  return table
    .trim()
    .split("\n")
    .flatMap((line) => {
      const [pid, parent, state, ...command] = line.trim().split(/\s+/)
      return state?.startsWith("Z") ? [] : { pid: Number(pid), parent: Number(parent), command: command.join(" ") }
    })
}

export function enginesOf(host: number | undefined): Process[] {
  return runningProcesses().filter(({ parent, command }) => parent === host && command.includes("secateur serve"))
}

export function isRunning(pid: number): boolean {
  return runningProcesses().some((process) => process.pid === pid)
}

/** Waits for a condition, and tells whether it came true. */
export async function eventually(condition: () => boolean | Promise<boolean>): Promise<boolean> {
  const deadline = Date.now() + PATIENCE_MS
  while (!(await condition())) {
    if (Date.now() > deadline) return false
    await Bun.sleep(POLL_MS)
  }
  return true
}
