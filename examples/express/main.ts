/** Serves app.ts on PORT, or 3000, until Ctrl-C. */
import { modelOr } from "../model.ts"
import { listen } from "./app.ts"

const model = modelOr(({ content }) =>
  content.at(-1)?.role === "tool"
    ? "Three are left."
    : { toolCalls: [{ name: "count_stock", params: { product: "kettle" } }] }
)

const port = Number(process.env.PORT ?? 3000)
// A fixed count, where a real function would ask a warehouse.
const { close } = await listen(port, model, async () => 3)

for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => void close(5000))
console.log(`Try: curl -H 'content-type: text/plain' -d 'Any kettles left?' http://127.0.0.1:${port}/stream`)
