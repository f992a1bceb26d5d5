// Packs `opencode-secateur`, and a package for each binary that is given. It prints the tarballs, in the order in which
// they have to be published. Node 24 runs it too.
//
//     bun npm/pack.ts OUT linux-x64=target/release/secateur darwin-arm64=…
import { execFileSync } from "node:child_process"
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"

const PLATFORMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64", "win32-x64"]
const DESCRIPTION = "A context manager for the OpenCode coding agent"

const inRepository = (path: string) => join(import.meta.dirname, "..", path)
const plugin: { name: string; version: string; license: string } = JSON.parse(
  readFileSync(inRepository("plugin/package.json"), "utf8"),
)

/** `files` maps a path in the package to its source. */
function pack(out: string, manifest: object, files: Record<string, string>, executable: string) {
  const folder = mkdtempSync(join(tmpdir(), "secateur-pack-"))
  try {
    for (const [path, source] of Object.entries({ ...files, LICENSE: inRepository("LICENSE") })) {
      cpSync(source, join(folder, path), { recursive: true, filter: (file) => !file.endsWith(".d.ts") })
    }
    chmodSync(join(folder, executable), 0o755)
    writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`)
    const flags = ["--loglevel=error", "--update-notifier=false", "--pack-destination", out]
    console.log(join(out, execFileSync("npm", ["pack", ...flags], { cwd: folder, encoding: "utf8" }).trim()))
  } finally {
    rmSync(folder, { recursive: true })
  }
}

function packBinary(out: string, platform: string, binary: string) {
  const [os, cpu] = platform.split("-")
  const path = os === "win32" ? "bin/secateur.exe" : "bin/secateur"
  const manifest = {
    name: `${plugin.name}-${platform}`,
    version: plugin.version,
    description: `The ${platform} binary of ${plugin.name}`,
    license: plugin.license,
    os: [os],
    cpu: [cpu],
  }
  pack(out, manifest, { [path]: binary }, path)
}

function packPlugin(out: string) {
  const optionalDependencies = Object.fromEntries(PLATFORMS.map((name) => [`${plugin.name}-${name}`, plugin.version]))
  const manifest = { ...plugin, description: DESCRIPTION, bin: { secateur: "cli.js" }, optionalDependencies }
  const files = {
    ".": inRepository("plugin"),
    "cli.js": inRepository("npm/cli.js"),
    "README.md": inRepository("README.md"),
    "secateur.schema.json": inRepository("secateur.schema.json"),
  }
  pack(out, manifest, files, "cli.js")
}

const [out, ...given] = process.argv.slice(2)
const binaries = given.map((argument) => argument.split(/=(.*)/))
if (!out || binaries.some(([platform = "", binary]) => !PLATFORMS.includes(platform) || !binary)) {
  console.error(`usage: pack.ts OUT PLATFORM=BINARY...\nThe platforms are ${PLATFORMS.join(", ")}.`)
  process.exit(2)
}
mkdirSync(out, { recursive: true })
for (const [platform = "", binary = ""] of binaries) packBinary(resolve(out), platform, binary)
packPlugin(resolve(out))
