/**
 * The builder at run time: it only collects parts. `StateGraph.Builder` gives it its types.
 */
import * as Pipeable from "effect/Pipeable"
import * as Predicate from "effect/Predicate"
import * as Result from "effect/Result"
import type { InvalidGraphError } from "../GraphError.ts"
import type { CompileOptions } from "../StateGraph.ts"
import { compile, type Draft, type NodeDraft, type Part } from "./compile.ts"
import { fromDefinition } from "./graph.ts"
import { definitionOf, type Router } from "./definition.ts"
import { GraphTypeId } from "./ids.ts"

class BuilderImpl extends Pipeable.Class {
  private readonly draft: Draft

  constructor(draft: Draft) {
    super()
    this.draft = draft
  }

  private add(part: Part): BuilderImpl {
    return new BuilderImpl({ ...this.draft, parts: [...this.draft.parts, part] })
  }

  addNode(name: string, run: NodeDraft["run"], options?: Partial<NodeDraft>): BuilderImpl {
    return this.add({ ...options, _tag: "Node", name, run })
  }

  addSubgraph(name: string, graph: unknown, options?: Partial<NodeDraft>): BuilderImpl {
    const subgraph = Predicate.hasProperty(graph, GraphTypeId) ? definitionOf(graph) : undefined
    return this.add({ ...options, _tag: "Node", name, subgraph })
  }

  addEdge(from: string | ReadonlyArray<string>, to: string, options?: { allowIncomplete?: boolean }): BuilderImpl {
    return this.add(
      Array.isArray(from)
        ? { _tag: "Join", from, to, allowIncomplete: options?.allowIncomplete === true }
        : { _tag: "Edge", from: from as string, to }
    )
  }

  addConditionalEdges(from: string, pick: Router["pick"], map?: Readonly<Record<string, string>>): BuilderImpl {
    return this.add({ _tag: "Router", from, pick, map })
  }

  widen(): BuilderImpl {
    return this
  }

  compileResult(options: CompileOptions = {}): Result.Result<unknown, InvalidGraphError> {
    return Result.map(compile(this.draft, options), fromDefinition)
  }

  compile(options?: CompileOptions): unknown {
    return Result.getOrThrow(this.compileResult(options))
  }
}

export const makeBuilder = <Builder>(
  fields: Draft["fields"],
  schemas?: { input?: unknown; output?: unknown }
): Builder => new BuilderImpl({ fields, input: schemas?.input, output: schemas?.output, parts: [] } as Draft) as Builder
