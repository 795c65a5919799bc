import { expectTypeOf, it } from "@effect/vitest"
import { Effect, type Scope } from "effect"
import { Budget, type GraphError } from "effect-stategraph"

declare const work: Effect.Effect<{ readonly used: number }, "failed", Scope.Scope>

it("adds the refusal and the Budget to the work's own type", () => {
  const paid = Budget.spend({ tokens: 5, pages: 1 }, work, ({ used }) => ({ tokens: used }))
  expectTypeOf(paid).toEqualTypeOf<
    Effect.Effect<{ readonly used: number }, "failed" | Budget.BudgetExceededError, Scope.Scope | Budget.Budget>
  >()
  expectTypeOf(Effect.provide(Budget.canAfford({ money: 1 }), Budget.layer({}))).toEqualTypeOf<
    Effect.Effect<boolean, GraphError.InvalidLimitError>
  >()
  // @ts-expect-error
  Budget.layer({ money: "1" })
})

it("needs a Scope for a reservation", () => {
  expectTypeOf<Effect.Services<ReturnType<typeof Budget.reserve>>>().toEqualTypeOf<Budget.Budget | Scope.Scope>()
})
