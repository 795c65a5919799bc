/**
 * Writes the inspector's page into `dist`, after the compiler has filled it.
 */
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { bundle } from "../src/cli/internal/bundle.ts"

for (const [name, text] of await bundle()) writeFileSync(join(import.meta.dirname, "../dist/cli/page", name), text)
