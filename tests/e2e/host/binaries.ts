import { join, resolve } from "node:path"

const REPOSITORY = resolve(import.meta.dir, "../../..")

export const SECATEUR_BINARY = resolve(process.env.SECATEUR_BIN ?? join(REPOSITORY, "target/debug/secateur"))

/** Both hosts name their bin `opencode` and link it in an install script, so use the platform's package directly. */
export function hostBinary(packagePrefix: string): string {
  return join(REPOSITORY, "node_modules", `${packagePrefix}-${process.platform}-${process.arch}`, "bin/opencode")
}
