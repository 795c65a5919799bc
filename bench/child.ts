/** The process of one subject: it warms up, says so, then takes a sample whenever the runner asks. */
import type { Suite } from "./suite.ts"

// LangGraph.js keeps getting faster for some three seconds.
const warmUpMillis = 5000

const [file, name] = process.argv.slice(2)
const suite: Suite = (await import(file)).default
const sample = await suite.subjects[name]()

const start = performance.now()
do await sample()
while (performance.now() - start < warmUpMillis)

// A process that has waited for its turn is slow at first, so the sample that counts follows one that does not.
const measure = async () => (suite.rounds === undefined && (await sample()), sample())

// A failed check is an unhandled rejection, which prints the cause and ends the process.
process.on("message", () => void measure().then((figure) => process.send!(figure)))
process.on("disconnect", () => process.exit())
process.send!("ready")
