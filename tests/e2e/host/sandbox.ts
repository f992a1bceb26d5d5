import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"

/** A scratch home and project, and an environment that shares only `PATH` with ours. */
export class Sandbox {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), "e2e-")))
  readonly project = join(this.root, "project")
  readonly home = join(this.root, "home")
  readonly environment = {
    PATH: process.env.PATH ?? "",
    LANG: "C.UTF-8",
    SHELL: "/bin/bash",
    TZ: zoneAtNoon(),
    HOME: this.home,
    TMPDIR: join(this.root, "tmp"),
    XDG_CONFIG_HOME: join(this.home, ".config"),
    XDG_DATA_HOME: join(this.home, ".local/share"),
    XDG_STATE_HOME: join(this.home, ".local/state"),
    XDG_CACHE_HOME: join(this.home, ".cache"),
  }

  constructor() {
    for (const directory of [this.project, this.home, this.environment.TMPDIR]) mkdirSync(directory)
    this.run("git", "init", "--quiet")
  }

  /** Writes a file in the project, and returns its absolute path. */
  writeProjectFile(path: string, content: string | Uint8Array): string {
    return write(join(this.project, path), content)
  }

  /** Writes a file in OpenCode's global config directory. */
  writeConfigFile(path: string, content: string): void {
    write(join(this.environment.XDG_CONFIG_HOME, "opencode", path), content)
  }

  /** Runs a command in the project and returns its output, or throws. */
  run(...command: string[]): string {
    const { success, stdout, stderr } = Bun.spawnSync(command, { cwd: this.project, env: this.environment })
    if (!success) throw new Error(`${command.join(" ")} failed:\n${stdout}${stderr}`)
    return stdout.toString()
  }

  remove(): void {
    rmSync(this.root, { recursive: true, force: true })
  }
}

function write(path: string, content: string | Uint8Array): string {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, content)
  return path
}

/** The hosts put the date in the system prompt, so a test must not run past their midnight. */
function zoneAtNoon(): string {
  const hoursWest = new Date().getUTCHours() - 12
  return `Etc/GMT${hoursWest < 0 ? "" : "+"}${hoursWest}`
}
