/**
 * A sandbox's refusal. `Sandbox` exports it.
 */
import * as Schema from "effect/Schema"

/** The sandbox does not grant `target` (a tool's name, an origin or a path) under the policy's key `grant`. */
export class PermissionDeniedError extends Schema.TaggedError<PermissionDeniedError>()("PermissionDeniedError", {
  grant: Schema.Literals(["tools", "network", "read", "write"]),
  target: Schema.String,
  message: Schema.String
}) {}
