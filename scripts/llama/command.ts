/** The local model as a command wants it: in the environment, or else an explanation and an exit status. */
import { type LocalModel, startLocalModel } from "./model.ts"
import { DownloadError, SetUpError } from "./setUp.ts"

/** EX_UNAVAILABLE, by which CI tells a hub that gives no model from a failed check. */
const NO_MODEL = 69

/** Serves the model and points this process's MODEL_ variables at it. */
export const serve = async (): Promise<LocalModel> => {
  const size = process.env.LOCAL_CONTEXT_SIZE
  try {
    if (size && !/^[1-9]\d*$/.test(size))
      throw new SetUpError(`LOCAL_CONTEXT_SIZE must be a number of tokens, not "${size}"`)
    const model = await startLocalModel({ contextSize: size ? Number(size) : undefined })
    Object.assign(process.env, model.env)
    return model
  } catch (error) {
    if (!(error instanceof SetUpError)) throw error
    const unavailable = error instanceof DownloadError
    console.error(`${unavailable ? "The model could not be downloaded. " : ""}${error.message}`)
    return process.exit(unavailable ? NO_MODEL : 1)
  }
}
