/** The ways in which a task fails. They are Schemas, since they cross the tools' boundary. */
import { Schema } from "effect"

const message = { message: Schema.String }

/** The input's `spec.json` is absent or breaks a rule. */
export class InvalidSpecError extends Schema.TaggedError<InvalidSpecError>()("InvalidSpecError", message) {}

/** A source file breaks a rule. */
export class InvalidSourceError extends Schema.TaggedError<InvalidSourceError>()("InvalidSourceError", message) {}

/** A source is a link that leaves the input directory. */
export class SourceOutsideInputError extends Schema.TaggedError<SourceOutsideInputError>()(
  "SourceOutsideInputError",
  message
) {}

/** A source in `initialEvidence` has no file. */
export class InitialEvidenceMissingError extends Schema.TaggedError<InitialEvidenceMissingError>()(
  "InitialEvidenceMissingError",
  message
) {}

/** Two sources in `initialEvidence` disagree. */
export class ConflictingEvidenceError extends Schema.TaggedError<ConflictingEvidenceError>()(
  "ConflictingEvidenceError",
  message
) {}

/** A source has changed or gone since evidence was taken from it. */
export class EvidenceChangedError extends Schema.TaggedError<EvidenceChangedError>()("EvidenceChangedError", message) {}

/** A field is to be written, but has no evidence. */
export class EvidenceRequiredError extends Schema.TaggedError<EvidenceRequiredError>()(
  "EvidenceRequiredError",
  message
) {}

/** A new task was given an output directory that exists. */
export class OutputExistsError extends Schema.TaggedError<OutputExistsError>()("OutputExistsError", message) {}

/** Another run is working on the output directory. */
export class OutputBusyError extends Schema.TaggedError<OutputBusyError>()("OutputBusyError", message) {}

/** There is no task to resume, or it belongs to another runner. */
export class CannotResumeError extends Schema.TaggedError<CannotResumeError>()("CannotResumeError", message) {}

/** A file in the output directory is absent, damaged or at odds with the others. */
export class InvalidStateError extends Schema.TaggedError<InvalidStateError>()("InvalidStateError", message) {}

/** That round has already been recorded. */
export class RoundExistsError extends Schema.TaggedError<RoundExistsError>()("RoundExistsError", message) {}

/** A search or a repair is malformed, or not allowed now. */
export class InvalidActionError extends Schema.TaggedError<InvalidActionError>()("InvalidActionError", message) {}

/** Patches are malformed, or are not for exactly the fields asked for. */
export class InvalidPatchError extends Schema.TaggedError<InvalidPatchError>()("InvalidPatchError", message) {}

/** A counter, a label or a stop reason is malformed or untrue. */
export class InvalidArgumentsError extends Schema.TaggedError<InvalidArgumentsError>()(
  "InvalidArgumentsError",
  message
) {}

/** The model call failed, was cut off or gave no text. */
export class ModelFailedError extends Schema.TaggedError<ModelFailedError>()("ModelFailedError", message) {}

/** The model's text is not a JSON object. */
export class InvalidModelOutputError extends Schema.TaggedError<InvalidModelOutputError>()(
  "InvalidModelOutputError",
  message
) {}

/** Any other failure of the file system. */
export class FileError extends Schema.TaggedError<FileError>()("FileError", message) {}

/** The caller's signal fired, in whichever graph or loop. What was saved stays. */
export class CancelledError extends Schema.TaggedError<CancelledError>()("CancelledError", {
  reason: Schema.Unknown
}) {
  override get message(): string {
    return `The task was cancelled: ${this.reason instanceof Error ? this.reason.message : String(this.reason)}`
  }
}
